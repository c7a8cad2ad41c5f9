"""The Streamlit dashboard: thin pages over `sourcedesk.db`. It loads no model."""

from pathlib import Path

APP_SCRIPT = Path(__file__).with_name("app.py")
ASSETS = Path(__file__).with_name("assets")
