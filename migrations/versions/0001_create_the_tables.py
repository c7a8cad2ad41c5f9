"""Create the tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "accounts",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text()),
        sa.Column("oidc_subject", sa.Text()),
        sa.Column("disabled", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("signed_in_at", sa.DateTime()),
        sa.Column("signed_out_at", sa.DateTime()),
        sa.CheckConstraint("role IN ('viewer', 'reviewer', 'admin')", name=op.f("ck_accounts_role")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_accounts")),
        sa.UniqueConstraint("name", name=op.f("uq_accounts_name")),
        sa.UniqueConstraint("oidc_subject", name=op.f("uq_accounts_oidc_subject")),
    )
    op.create_table(
        "adapters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("weights", sa.LargeBinary(), nullable=False),
        sa.Column("trained_on", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name=op.f("pk_adapters")),
    )
    op.create_table(
        "api_tokens",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("scopes", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime()),
        sa.Column("revoked_at", sa.DateTime()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_api_tokens")),
        sa.UniqueConstraint("secret_hash", name=op.f("uq_api_tokens_secret_hash")),
    )
    op.create_table(
        "calibrations",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("document", sa.Text(), nullable=False),
        sa.Column("held_out", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_calibrations")),
    )
    op.create_index(op.f("ix_calibrations_name"), "calibrations", ["name"])
    op.create_table(
        "feed_position",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("event_id", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_feed_position")),
    )
    op.create_table(
        "sign_in_attempts",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name_hash", sa.Text(), nullable=False),
        sa.Column("address", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_sign_in_attempts")),
    )
    op.create_index(op.f("ix_sign_in_attempts_address"), "sign_in_attempts", ["address"])
    op.create_index(op.f("ix_sign_in_attempts_name_hash"), "sign_in_attempts", ["name_hash"])
    op.create_table(
        "uploads",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("stored", INTEGER, nullable=False),
        sa.Column("duplicates", INTEGER, nullable=False),
        sa.Column("refused", INTEGER, nullable=False),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_uploads")),
    )
    op.create_table(
        "webhooks",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("secret", sa.Text(), nullable=False),
        sa.Column("types", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("cursor", INTEGER, nullable=False),
        sa.Column("failures", INTEGER, nullable=False),
        sa.Column("last_error", sa.Text()),
        sa.Column("next_attempt_at", sa.DateTime(), nullable=False),
        sa.Column("sender", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_webhooks")),
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", INTEGER, nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("problem", sa.Text()),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_workers")),
    )
    op.create_table(
        "activations",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("calibration_id", INTEGER),
        sa.Column("policy", sa.Text()),
        sa.Column("previous_id", INTEGER),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["calibration_id"], ["calibrations.id"], name=op.f("fk_activations_calibration_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_activations")),
    )
    op.create_table(
        "refusals",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("upload_id", INTEGER, nullable=False),
        sa.Column("file", sa.Text(), nullable=False),
        sa.Column("location", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["upload_id"], ["uploads.id"], name=op.f("fk_refusals_upload_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_refusals")),
    )
    op.create_index(op.f("ix_refusals_upload_id"), "refusals", ["upload_id"])
    op.create_table(
        "sessions",
        sa.Column("secret_hash", sa.Text(), nullable=False),
        sa.Column("account_id", INTEGER, nullable=False),
        sa.Column("is_ticket", sa.Boolean(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["account_id"], ["accounts.id"], name=op.f("fk_sessions_account_id")),
        sa.PrimaryKeyConstraint("secret_hash", name=op.f("pk_sessions")),
    )
    op.create_index(op.f("ix_sessions_account_id"), "sessions", ["account_id"])
    op.create_table(
        "traces",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("upload_id", INTEGER),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("answer_label", sa.Text()),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("state_changed_at", sa.DateTime(), nullable=False),
        sa.Column("decided_by", sa.Text()),
        sa.Column("needs_review", sa.Boolean(), nullable=False),
        sa.Column("released_version_id", INTEGER),
        sa.Column("failure", sa.Text()),
        sa.Column("run_id", INTEGER),
        sa.Column("decision", sa.Text()),
        sa.Column("risk", sa.Double(), nullable=False),
        sa.Column("erased_at", sa.DateTime()),
        sa.CheckConstraint(
            "(state = 'released') = (released_version_id IS NOT NULL)", name=op.f("ck_traces_release_has_text")
        ),
        sa.CheckConstraint(
            "state IN ('queued', 'failed', 'held', 'released', 'rejected')", name=op.f("ck_traces_state")
        ),
        sa.ForeignKeyConstraint(["upload_id"], ["uploads.id"], name=op.f("fk_traces_upload_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_traces")),
        sa.UniqueConstraint("name", name=op.f("uq_traces_name")),
    )
    op.create_index("ix_traces_by_risk", "traces", [sa.literal_column("risk DESC"), "id"])
    op.create_index("ix_traces_by_state", "traces", ["state", sa.literal_column("risk DESC"), "id"])
    op.create_index(op.f("ix_traces_created_at"), "traces", ["created_at"])
    op.create_index(op.f("ix_traces_erased_at"), "traces", ["erased_at"])
    op.create_index("ix_traces_for_review", "traces", ["needs_review", sa.literal_column("risk DESC"), "id"])
    op.create_index(op.f("ix_traces_run_id"), "traces", ["run_id"])
    op.create_index(op.f("ix_traces_upload_id"), "traces", ["upload_id"])
    op.create_table(
        "answer_versions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_answer_versions_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_answer_versions")),
        sa.UniqueConstraint("trace_id", "number", name=op.f("uq_answer_versions_trace_id_number")),
    )
    op.create_table(
        "drafts",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("opened_at", sa.DateTime(), nullable=False),
        sa.Column("skipped_at", sa.DateTime()),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_drafts_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "reviewer", name=op.f("pk_drafts")),
    )
    op.create_index(op.f("ix_drafts_reviewer_skipped_at"), "drafts", ["reviewer", "skipped_at"])
    op.create_table(
        "events",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("trace_id", INTEGER),
        sa.Column("state_before", sa.Text()),
        sa.Column("state_after", sa.Text()),
        sa.Column("details", sa.Text(), nullable=False),
        sa.Column("hash", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_events_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_events")),
    )
    op.create_index(op.f("ix_events_kind_id"), "events", ["kind", "id"])
    op.create_index(op.f("ix_events_trace_id"), "events", ["trace_id"])
    op.create_table(
        "imported_labels",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("content", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_imported_labels_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_imported_labels")),
    )
    op.create_index(op.f("ix_imported_labels_trace_id"), "imported_labels", ["trace_id"])
    op.create_table(
        "jobs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("lane", sa.Text(), nullable=False),
        sa.Column("trace_id", INTEGER),
        sa.Column("arguments", sa.Text(), nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("delivery", INTEGER, nullable=False),
        sa.Column("crashes", INTEGER, nullable=False),
        sa.Column("worker_id", sa.Text()),
        sa.Column("started_at", sa.DateTime()),
        sa.Column("finished_at", sa.DateTime()),
        sa.Column("progress", sa.Double()),
        sa.Column("result", sa.Text()),
        sa.Column("error", sa.Text()),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_jobs_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_jobs")),
    )
    op.create_index(op.f("ix_jobs_kind_id"), "jobs", ["kind", "id"])
    op.create_index(op.f("ix_jobs_status_id"), "jobs", ["status", "id"])
    op.create_index(op.f("ix_jobs_trace_id"), "jobs", ["trace_id"])
    op.create_table(
        "queue_entries",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("task", sa.Text()),
        sa.Column("rank", sa.Double(), nullable=False),
        sa.Column("sampling", sa.Text(), nullable=False),
        sa.Column("sampling_probability", sa.Double()),
        sa.Column("first_reviewer", sa.Text()),
        sa.Column("assignee", sa.Text()),
        sa.Column("escalated_by", sa.Text()),
        sa.Column("escalation_note", sa.Text(), nullable=False),
        sa.Column("reserved_by", sa.Text()),
        sa.Column("reserved_until", sa.DateTime()),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_queue_entries_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_queue_entries")),
    )
    op.create_index(op.f("ix_queue_entries_assignee"), "queue_entries", ["assignee"])
    op.create_index(op.f("ix_queue_entries_escalated_by"), "queue_entries", ["escalated_by"])
    op.create_index(op.f("ix_queue_entries_reserved_by"), "queue_entries", ["reserved_by"])
    op.create_index(op.f("ix_queue_entries_task"), "queue_entries", ["task"])
    op.create_table(
        "repairs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("created_by", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text()),
        sa.Column("failure", sa.Text()),
        sa.Column("trouble", sa.Text()),
        sa.Column("decided_by", sa.Text()),
        sa.Column("decided_at", sa.DateTime()),
        sa.Column("override_reason", sa.Text()),
        sa.Column("note", sa.Text()),
        sa.Column("before", sa.Text()),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_repairs_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_repairs")),
    )
    op.create_index(op.f("ix_repairs_status_id"), "repairs", ["status", "id"])
    op.create_index(op.f("ix_repairs_trace_id"), "repairs", ["trace_id"])
    op.create_table(
        "sources",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("source_set", sa.Text(), nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.Column("server", sa.Text()),
        sa.Column("title", sa.Text()),
        sa.Column("url", sa.Text()),
        sa.Column("layout", sa.Text(), nullable=False),
        sa.Column("is_error", sa.Boolean(), nullable=False),
        sa.Column("gap", sa.Text()),
        sa.Column("arguments", sa.Text()),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_sources_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "source_set", "position", name=op.f("pk_sources")),
    )
    op.create_table(
        "trace_inputs",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("format", sa.Text(), nullable=False),
        sa.Column("location", sa.Text(), nullable=False),
        sa.Column("warnings", sa.Text(), nullable=False),
        sa.Column("raw", sa.Text()),
        sa.Column("content", sa.Text()),
        sa.Column("export_notes", sa.Text()),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_inputs_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_trace_inputs")),
    )
    op.create_table(
        "trace_metadata",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_metadata_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_trace_metadata")),
    )
    op.create_index(op.f("ix_trace_metadata_key_value_trace_id"), "trace_metadata", ["key", "value", "trace_id"])
    op.create_index(op.f("ix_trace_metadata_trace_id"), "trace_metadata", ["trace_id"])
    op.create_table(
        "trace_texts",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("question", sa.Text(), nullable=False),
        sa.Column("answer", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_texts_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_trace_texts")),
    )
    op.create_table(
        "trace_tools",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("tool", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_trace_tools_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", "tool", name=op.f("pk_trace_tools")),
    )
    op.create_index(op.f("ix_trace_tools_tool_trace_id"), "trace_tools", ["tool", "trace_id"])
    op.create_table(
        "announcements",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("event_id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("decision", sa.Text()),
        sa.Column("answer_version_id", INTEGER),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("released_version_id", INTEGER),
        sa.ForeignKeyConstraint(
            ["answer_version_id"], ["answer_versions.id"], name=op.f("fk_announcements_answer_version_id")
        ),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name=op.f("fk_announcements_event_id")),
        sa.ForeignKeyConstraint(
            ["released_version_id"], ["answer_versions.id"], name=op.f("fk_announcements_released_version_id")
        ),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_announcements_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_announcements")),
    )
    op.create_index(op.f("ix_announcements_trace_id"), "announcements", ["trace_id"])
    op.create_table(
        "pending_announcements",
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("event_id", INTEGER, nullable=False),
        sa.Column("due_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["event_id"], ["events.id"], name=op.f("fk_pending_announcements_event_id")),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_pending_announcements_trace_id")),
        sa.PrimaryKeyConstraint("trace_id", name=op.f("pk_pending_announcements")),
    )
    op.create_index(op.f("ix_pending_announcements_due_at"), "pending_announcements", ["due_at"])
    op.create_table(
        "repair_versions",
        sa.Column("answer_version_id", INTEGER, nullable=False),
        sa.Column("repair_id", INTEGER, nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("edits", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["answer_version_id"], ["answer_versions.id"], name=op.f("fk_repair_versions_answer_version_id")
        ),
        sa.ForeignKeyConstraint(["repair_id"], ["repairs.id"], name=op.f("fk_repair_versions_repair_id")),
        sa.PrimaryKeyConstraint("answer_version_id", name=op.f("pk_repair_versions")),
    )
    op.create_index(op.f("ix_repair_versions_repair_id"), "repair_versions", ["repair_id"])
    op.create_table(
        "runs",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("answer_version_id", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("risk", sa.Double(), nullable=False),
        sa.Column("error", sa.Text()),
        sa.Column("source_set", sa.Text(), nullable=False),
        sa.Column("verifier_version", sa.Text(), nullable=False),
        sa.Column("models", sa.Text(), nullable=False),
        sa.Column("calibration", sa.Text(), nullable=False),
        sa.Column("policy", sa.Text(), nullable=False),
        sa.Column("threshold", sa.Double(), nullable=False),
        sa.ForeignKeyConstraint(["answer_version_id"], ["answer_versions.id"], name=op.f("fk_runs_answer_version_id")),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_runs_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_runs")),
    )
    op.create_index(op.f("ix_runs_answer_version_id"), "runs", ["answer_version_id"])
    op.create_index(op.f("ix_runs_created_at"), "runs", ["created_at"])
    op.create_index(op.f("ix_runs_trace_id"), "runs", ["trace_id"])
    op.create_table(
        "claims",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("reason", sa.Text(), nullable=False),
        sa.Column("source_id", sa.Text()),
        sa.Column("stated_source_ids", sa.Text(), nullable=False),
        sa.Column("features", sa.Text(), nullable=False),
        sa.Column("details", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_claims_run_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_claims")),
        sa.UniqueConstraint("run_id", "position", name=op.f("uq_claims_run_id_position")),
    )
    op.create_table(
        "reviews",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("seconds", sa.Double()),
        sa.Column("round", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("decision", sa.Text(), nullable=False),
        sa.Column("machine_decision", sa.Text()),
        sa.Column("reason", sa.Text()),
        sa.Column("note", sa.Text(), nullable=False),
        sa.Column("sampling", sa.Text(), nullable=False),
        sa.Column("sampling_probability", sa.Double()),
        sa.Column("blind", sa.Boolean(), nullable=False),
        sa.Column("bulk", sa.Boolean(), nullable=False),
        sa.Column("version_after", INTEGER, nullable=False),
        sa.Column("before", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_reviews_run_id")),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_reviews_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_reviews")),
    )
    op.create_index(op.f("ix_reviews_created_at"), "reviews", ["created_at"])
    op.create_index(op.f("ix_reviews_reviewer_id"), "reviews", ["reviewer", "id"])
    op.create_index(op.f("ix_reviews_trace_id"), "reviews", ["trace_id"])
    op.create_table(
        "candidates",
        sa.Column("claim_id", INTEGER, nullable=False),
        sa.Column("position", INTEGER, nullable=False),
        sa.Column("source_id", sa.Text(), nullable=False),
        sa.Column("route_score", sa.Double(), nullable=False),
        sa.Column("entailment", sa.Double()),
        sa.Column("neutral", sa.Double()),
        sa.Column("contradiction", sa.Double()),
        sa.ForeignKeyConstraint(["claim_id"], ["claims.id"], name=op.f("fk_candidates_claim_id")),
        sa.PrimaryKeyConstraint("claim_id", "position", name=op.f("pk_candidates")),
    )
    op.create_table(
        "claim_labels",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("trace_id", INTEGER, nullable=False),
        sa.Column("review_id", INTEGER),
        sa.Column("claim_id", INTEGER),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("end", INTEGER, nullable=False),
        sa.Column("label", sa.Text(), nullable=False),
        sa.Column("source_ids", sa.Text()),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("round", sa.Text(), nullable=False),
        sa.Column("reviewer", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("undone", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(["claim_id"], ["claims.id"], name=op.f("fk_claim_labels_claim_id")),
        sa.ForeignKeyConstraint(["review_id"], ["reviews.id"], name=op.f("fk_claim_labels_review_id")),
        sa.ForeignKeyConstraint(["trace_id"], ["traces.id"], name=op.f("fk_claim_labels_trace_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_claim_labels")),
    )
    op.create_index(op.f("ix_claim_labels_review_id"), "claim_labels", ["review_id"])
    op.create_index(op.f("ix_claim_labels_trace_id"), "claim_labels", ["trace_id"])
    op.create_table(
        "verdicts",
        sa.Column("claim_id", INTEGER, nullable=False),
        sa.Column("run_id", INTEGER, nullable=False),
        sa.Column("verdict", sa.Text(), nullable=False),
        sa.Column("held", sa.Boolean(), nullable=False),
        sa.Column("risk", sa.Double(), nullable=False),
        sa.Column("source_tool", sa.Text()),
        sa.Column("stated_tool", sa.Text()),
        sa.ForeignKeyConstraint(["claim_id"], ["claims.id"], name=op.f("fk_verdicts_claim_id")),
        sa.ForeignKeyConstraint(["run_id"], ["runs.id"], name=op.f("fk_verdicts_run_id")),
        sa.PrimaryKeyConstraint("claim_id", name=op.f("pk_verdicts")),
    )
    op.create_index(op.f("ix_verdicts_run_id_verdict_held"), "verdicts", ["run_id", "verdict", "held"])
    op.create_index(op.f("ix_verdicts_verdict_run_id"), "verdicts", ["verdict", "run_id"])
    _make_events_append_only()


def _make_events_append_only() -> None:
    refusal = "'the event log is append-only'"
    if op.get_bind().dialect.name == "sqlite":
        for change in ("update", "delete"):
            op.execute(
                f"CREATE TRIGGER events_no_{change} BEFORE {change} ON events BEGIN SELECT RAISE(ABORT, {refusal}); END"
            )
    else:
        op.execute(
            "CREATE FUNCTION events_refuse() RETURNS trigger LANGUAGE plpgsql "
            f"AS $$ BEGIN RAISE EXCEPTION {refusal}; END $$"
        )
        op.execute(
            "CREATE TRIGGER events_no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON events "
            "EXECUTE FUNCTION events_refuse()"
        )
