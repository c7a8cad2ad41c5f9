FROM python:3.11-slim-bookworm AS build
# The CPU build of torch. The default one for Linux brings several gigabytes of CUDA.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/sourcedesk
WORKDIR /source
COPY constraints.txt .
RUN /opt/sourcedesk/bin/pip install --constraint constraints.txt --extra-index-url "$TORCH_INDEX" torch
COPY . .
RUN /opt/sourcedesk/bin/pip install --constraint constraints.txt .

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --create-home sourcedesk && install --directory --owner sourcedesk /data /models
COPY --from=build /opt/sourcedesk /opt/sourcedesk
ENV PATH=/opt/sourcedesk/bin:$PATH SOURCEDESK_HOME=/data HF_HOME=/models HF_HUB_DISABLE_TELEMETRY=1
USER 10001
WORKDIR /data
EXPOSE 8501
CMD ["sourcedesk", "serve", "--host", "0.0.0.0", "--no-browser"]
