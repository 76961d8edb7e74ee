-- Columns mirror the messages in proto/, which also say what each one means.
--
-- The tables that every launch writes have no foreign keys, because each would lock a shared row
-- for every insert. Instead, a task's rows change only under its own row's lock, and task batches
-- hold the catalog lock shared while a change to the catalog holds it exclusively.

-- Fails the transaction as a race would, so that a batch can check what it assumed.
CREATE FUNCTION require(condition boolean, assumption text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    IF condition IS NOT TRUE THEN
        RAISE serialization_failure USING MESSAGE = 'another replica changed ' || assumption;
    END IF;
END
$$;

-- The catalog

CREATE TABLE deployment (
    single           boolean PRIMARY KEY DEFAULT true CHECK (single),
    catalog_revision bigint NOT NULL,
    -- What notice_restore last saw.
    database_identity text,
    history          uuid,
    restore_labels   text[] NOT NULL DEFAULT '{}',
    agent_token_key  bytea NOT NULL
);
INSERT INTO deployment (catalog_revision, agent_token_key)
VALUES (1, sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid())));

CREATE TABLE workspaces (
    id                       uuid PRIMARY KEY,
    name                     text NOT NULL UNIQUE,
    default_workflow_id      uuid,
    default_agent_profile_id uuid,
    max_live_agents          integer NOT NULL,
    -- Kept only while the workspace has a limit, and counted afresh whenever that is set.
    live_agents              integer NOT NULL DEFAULT 0,
    storm                    boolean NOT NULL DEFAULT false,
    created_at               timestamptz NOT NULL
);

CREATE TABLE tokens (
    id           uuid PRIMARY KEY,
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name         text NOT NULL,
    role         text NOT NULL CHECK (role <> 'agent'),
    created_at   timestamptz NOT NULL,
    secret_hash  bytea NOT NULL UNIQUE
);
CREATE INDEX tokens_by_workspace ON tokens (workspace_id, id);

CREATE TABLE repositories (
    id             uuid PRIMARY KEY,
    workspace_id   uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name           text NOT NULL,
    url            text NOT NULL,
    default_branch text NOT NULL,
    github         text NOT NULL,
    setup_command  text NOT NULL,
    created_at     timestamptz NOT NULL,
    credential     text NOT NULL,
    UNIQUE (workspace_id, name)
);

CREATE TABLE agent_profiles (
    id             uuid PRIMARY KEY,
    workspace_id   uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name           text NOT NULL,
    description    text NOT NULL,
    command        jsonb NOT NULL,
    kind           text NOT NULL,
    env            jsonb,
    env_from       jsonb,
    labels         jsonb,
    model          text NOT NULL,
    mode           text NOT NULL,
    permissions    text NOT NULL,
    idle_timeout_s integer NOT NULL,
    ready_pattern  text NOT NULL,
    quiet_ms       integer NOT NULL,
    created_at     timestamptz NOT NULL,
    UNIQUE (workspace_id, name)
);

CREATE TABLE plugin_views (
    id           uuid PRIMARY KEY,
    workspace_id uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name         text NOT NULL,
    url          text NOT NULL,
    created_at   timestamptz NOT NULL,
    UNIQUE (workspace_id, name)
);

CREATE TABLE workflows (
    id            uuid PRIMARY KEY,
    workspace_id  uuid NOT NULL REFERENCES workspaces ON DELETE CASCADE,
    name          text NOT NULL,
    description   text NOT NULL,
    prompt        text NOT NULL,
    agent_profile jsonb,
    created_at    timestamptz NOT NULL,
    UNIQUE (workspace_id, name)
);

CREATE TABLE workflow_steps (
    id                            uuid PRIMARY KEY,
    workflow_id                   uuid NOT NULL REFERENCES workflows ON DELETE CASCADE,
    name                          text NOT NULL,
    position                      integer NOT NULL,
    color                         text NOT NULL,
    prompt                        text NOT NULL,
    is_start_step                 boolean NOT NULL,
    wip_limit                     integer NOT NULL CHECK (wip_limit >= 0),
    pull_from_step_id             uuid,
    agent_profile                 jsonb,
    auto_advance_requires_signal  boolean NOT NULL,
    cancel_triggers_turn_complete boolean NOT NULL,
    complete_task_on_enter        boolean NOT NULL,
    session_target                jsonb,
    profile_session_start_policy  text NOT NULL,
    profile_session_end_policy    text NOT NULL,
    auto_archive_after_hours      integer NOT NULL,
    allow_manual_move             boolean NOT NULL,
    show_in_command_panel         boolean NOT NULL,
    on_enter                      jsonb,
    on_turn_start                 jsonb,
    on_turn_complete              jsonb,
    on_exit                       jsonb,
    inert_parts                   text NOT NULL,
    -- Kept only while the step has a limit, and counted afresh whenever its workflow changes.
    admitted_tasks                integer NOT NULL DEFAULT 0
);
CREATE INDEX steps_by_workflow ON workflow_steps (workflow_id);

-- The record of operators' actions. Those that have not ended are part of the catalog.
CREATE TABLE controls (
    id               uuid PRIMARY KEY,
    action           text NOT NULL,
    workspace_id     uuid,
    agent_profile_id uuid,
    launcher_id      uuid,
    target           text NOT NULL,
    max_live_agents  integer NOT NULL DEFAULT 0,
    actor            text NOT NULL,
    reason           text NOT NULL,
    created_at       timestamptz NOT NULL,
    ended_at         timestamptz
);
CREATE INDEX controls_in_force ON controls (id) WHERE ended_at IS NULL;

-- Launchers

CREATE TABLE launchers (
    id          uuid PRIMARY KEY,
    name        text NOT NULL,
    epoch       bigint NOT NULL,
    incarnation bigint NOT NULL,
    -- The next epoch that it shows may have begun before a restore, and is refused.
    restored    boolean NOT NULL DEFAULT false,
    renewal     bigint NOT NULL,
    lease_s     integer NOT NULL,
    slots       integer NOT NULL,
    labels      jsonb,
    repository_ids jsonb,
    used_slots  integer NOT NULL CHECK (used_slots >= 0)
) WITH (fillfactor = 20);

CREATE UNIQUE INDEX launchers_by_epoch ON launchers (epoch) WHERE epoch <> 0;

-- A token is signed with the bus secret, so its row holds nothing secret.
CREATE TABLE join_tokens (
    id          uuid PRIMARY KEY,
    name        text NOT NULL,
    launcher_id uuid,
    uses        integer NOT NULL DEFAULT 0,
    max_uses    integer,
    created_at  timestamptz NOT NULL DEFAULT now(),
    expires_at  timestamptz,
    revoked_at  timestamptz
);

CREATE FUNCTION join_token_state(token join_tokens) RETURNS text
LANGUAGE sql STABLE AS $$
    SELECT CASE WHEN token.revoked_at IS NOT NULL THEN 'revoked'
                WHEN token.uses >= token.max_uses THEN 'used_up'
                WHEN token.expires_at <= now() THEN 'expired'
                ELSE 'open' END
$$;

-- A revoked key stays, so that its launcher's id cannot be enrolled again.
CREATE TABLE launcher_keys (
    id            uuid PRIMARY KEY,
    name          text NOT NULL,
    public_key    text NOT NULL,
    join_token_id uuid NOT NULL REFERENCES join_tokens,
    enrolled_at   timestamptz NOT NULL DEFAULT now(),
    revoked_at    timestamptz
);

-- Gateways, engines and projectors, each of which writes its own row once a second. Engines also
-- keep a row for each launcher, for the sake of its vitals alone.
CREATE TABLE replicas (
    service      text NOT NULL,
    instance     text NOT NULL,
    bus_address  text NOT NULL,
    version      text NOT NULL,
    started_at   timestamptz NOT NULL,
    last_seen_at timestamptz NOT NULL,
    vitals       bytea,
    PRIMARY KEY (service, instance)
) WITH (fillfactor = 20);
ALTER TABLE replicas ALTER vitals SET STORAGE MAIN;

-- Tasks

-- Indexed columns come first, since each update finds every one by walking the row from its start.
-- Pages are left half empty, since a batch updates all of a page's rows at once.
CREATE TABLE tasks (
    id                  uuid PRIMARY KEY,
    workspace_id        uuid NOT NULL,
    workflow_step_id    uuid NOT NULL,
    launcher_epoch      bigint NOT NULL,
    entered_step_at     timestamptz NOT NULL,
    priority            integer NOT NULL,
    admitted            boolean NOT NULL,
    has_error           boolean NOT NULL,
    pullable            boolean NOT NULL,
    launcher_id         uuid,
    awaited_profile_id  uuid,
    queued_at           timestamptz,
    wake_at             timestamptz,
    archived_at         timestamptz,
    obstacle            text COLLATE "C" NOT NULL,
    external_id         text COLLATE "C" NOT NULL,
    workflow_id         uuid NOT NULL,
    agent_profile_id    uuid,
    created_at          timestamptz NOT NULL,
    version             bigint NOT NULL,
    revision            bigint NOT NULL,
    updated_at          timestamptz NOT NULL,
    completed_at        timestamptz,
    deleted_at          timestamptz,
    requested_step_id   uuid,
    primary_session_id  uuid,
    plan_revision       bigint NOT NULL,
    checking_at         timestamptz,
    stranded_at         timestamptz,
    proposed_row_id     uuid,
    message_count       bigint NOT NULL,
    event_count         bigint NOT NULL,
    failure_count       bigint NOT NULL,
    automatic_starts    integer NOT NULL,
    checkout_generation integer NOT NULL,
    enter_deferred      boolean NOT NULL,
    auto_start_deferred boolean NOT NULL,
    step_signalled      boolean NOT NULL,
    arrangement_owed    boolean NOT NULL,
    checkouts_released  boolean NOT NULL,
    session_chosen      boolean NOT NULL,
    prompted_in_step    boolean NOT NULL,
    restored            boolean NOT NULL,
    state               text COLLATE "C" NOT NULL,
    waiting_for         text COLLATE "C" NOT NULL,
    title               text NOT NULL,
    description         text NOT NULL,
    created_by          text NOT NULL,
    handoff             text NOT NULL,
    "check"             text NOT NULL,
    proposed_base       text NOT NULL,
    missing_labels      jsonb,
    visits              jsonb,
    -- See common/db/task_rows.h.
    first_session_id         uuid,
    first_session_profile_id uuid,
    first_session_execution  bigint NOT NULL,
    first_session_epoch      bigint NOT NULL,
    first_session_phase      text COLLATE "C" NOT NULL,
    first_session_rest       bytea NOT NULL,
    first_prompt             bytea NOT NULL
) WITH (fillfactor = 45);

-- Every entry of an index is written again whenever any indexed column changes. Output, and a
-- prompt's grant, change none; most of these indexes hold only the few tasks that they are about.
CREATE UNIQUE INDEX tasks_by_external_id ON tasks (workspace_id, external_id)
    WHERE external_id <> '';
CREATE INDEX tasks_on_board ON tasks (workflow_step_id, id) WHERE archived_at IS NULL;
CREATE INDEX tasks_archived ON tasks (workflow_step_id, id) WHERE archived_at IS NOT NULL;
CREATE INDEX tasks_with_errors ON tasks (workflow_step_id, id) WHERE has_error;
CREATE INDEX tasks_to_wake ON tasks (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX tasks_on_launchers ON tasks (launcher_epoch) WHERE launcher_epoch <> 0;
CREATE INDEX tasks_awaiting_launchers
    ON tasks (launcher_id, awaited_profile_id, obstacle, priority DESC, queued_at)
    WHERE queued_at IS NOT NULL AND admitted;
CREATE INDEX tasks_awaiting_admission ON tasks (workflow_step_id, priority DESC, queued_at, id)
    WHERE NOT admitted AND archived_at IS NULL;
CREATE INDEX tasks_to_pull ON tasks (workflow_step_id, priority DESC, entered_step_at, id)
    WHERE pullable;

-- Written with the tasks that it counts. A standing's count is the sum of its shares.
CREATE TABLE task_tallies (
    workflow_step_id uuid NOT NULL REFERENCES workflow_steps ON DELETE CASCADE,
    tasks            bigint NOT NULL,
    share            integer NOT NULL,
    has_error        boolean NOT NULL,
    archived         boolean NOT NULL,
    state            text COLLATE "C" NOT NULL,
    waiting_for      text COLLATE "C" NOT NULL,
    PRIMARY KEY (workflow_step_id, state, waiting_for, has_error, archived, share)
) WITH (fillfactor = 30);

CREATE TABLE task_repositories (
    id              uuid NOT NULL,
    task_id         uuid NOT NULL,
    position        integer NOT NULL,
    repository_id   uuid NOT NULL,
    base_branch     text NOT NULL,
    checkout_branch text NOT NULL,
    pr_number       integer NOT NULL,
    include_changes boolean NOT NULL,
    branch          text NOT NULL,
    start_commit    text NOT NULL,
    PRIMARY KEY (task_id, id)
);

-- A session has room for one execution and one granted prompt, so it cannot have two of either.
CREATE TABLE other_sessions (
    id               uuid NOT NULL,
    task_id          uuid NOT NULL,
    agent_profile_id uuid NOT NULL,
    execution_number bigint NOT NULL,
    launcher_epoch   bigint NOT NULL,
    phase            text COLLATE "C" NOT NULL,
    rest             bytea NOT NULL,
    PRIMARY KEY (task_id, id)
) WITH (fillfactor = 45);

-- The condition stands outside the union, since one inside would keep joins from using the keys.
CREATE VIEW sessions AS
SELECT * FROM (SELECT id, task_id, agent_profile_id, execution_number, launcher_epoch, phase, rest
                 FROM other_sessions
                UNION ALL
               SELECT first_session_id, id, first_session_profile_id, first_session_execution,
                      first_session_epoch, first_session_phase, first_session_rest
                 FROM tasks) AS stored
 WHERE phase <> '';

-- A session's latest launch is part of the session.
CREATE TABLE past_launches (
    id          uuid NOT NULL,
    task_id     uuid NOT NULL,
    session_id  uuid NOT NULL,
    asked_at    timestamptz,
    cleared_at  timestamptz,
    assigned_at timestamptz,
    prepared_at timestamptz,
    granted_at  timestamptz,
    answered_at timestamptz,
    finished_at timestamptz,
    stop_reason text NOT NULL,
    PRIMARY KEY (task_id, id)
);

CREATE TABLE other_prompts (
    id               uuid NOT NULL,
    task_id          uuid NOT NULL,
    session_id       uuid,
    seq              bigint NOT NULL,
    trigger_owed     boolean NOT NULL,
    transcribed      boolean NOT NULL,
    pinned           boolean NOT NULL,
    describes        boolean NOT NULL,
    held             boolean NOT NULL,
    composed         boolean NOT NULL,
    origin           text NOT NULL,
    author           text NOT NULL,
    text             text NOT NULL,
    PRIMARY KEY (task_id, id)
);

-- Append-only, so a streamed answer costs the same for each chunk however long it grows.
CREATE TABLE transcript (
    id         uuid NOT NULL,
    task_id    uuid NOT NULL,
    session_id uuid,
    seq        bigint NOT NULL,
    created_at timestamptz NOT NULL,
    continues  boolean NOT NULL,
    kind       text NOT NULL,
    status     text NOT NULL,
    author     text NOT NULL,
    answer     text NOT NULL,
    text       text NOT NULL,
    tool_call  jsonb,
    options    jsonb,
    usage      jsonb,
    error      jsonb,
    PRIMARY KEY (task_id, seq)
);
CREATE INDEX transcript_continuations ON transcript (task_id, id, seq) WHERE continues;

CREATE TABLE history (
    task_id        uuid NOT NULL,
    seq            bigint NOT NULL,
    created_at     timestamptz NOT NULL,
    message_id     uuid,
    kind           text NOT NULL,
    cause          text NOT NULL,
    actor          text NOT NULL,
    from_step_name text NOT NULL,
    to_step_name   text NOT NULL,
    detail         text NOT NULL,
    request_key    text COLLATE "C" NOT NULL,
    PRIMARY KEY (task_id, seq)
);
CREATE UNIQUE INDEX history_by_request ON history (task_id, request_key) WHERE request_key <> '';

CREATE TABLE receipts (
    id         uuid PRIMARY KEY,
    created_at timestamptz NOT NULL DEFAULT now(),
    refusal    jsonb
);
CREATE INDEX receipts_by_age ON receipts (created_at);

-- Finds a task by the end of its id. On `tasks` it would be written again with each change of state.
CREATE INDEX history_by_short_id ON history ((right(task_id::text, 4) COLLATE "C")) WHERE seq = 1;

CREATE TABLE task_plans (
    task_id    uuid PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    revision   bigint NOT NULL,
    updated_at timestamptz NOT NULL,
    author     text NOT NULL,
    text       text NOT NULL
);

-- Failures

CREATE TABLE failure_states (
    id                 uuid NOT NULL,
    task_id            uuid NOT NULL,
    seq                bigint NOT NULL,
    occurred_at        timestamptz NOT NULL,
    session_id         uuid,
    task_repository_id uuid,
    recovering         boolean NOT NULL,
    resolved           boolean NOT NULL,
    stamp              text NOT NULL,
    scope              text NOT NULL,
    category           text NOT NULL,
    cause              text NOT NULL,
    message            text NOT NULL CHECK (octet_length(message) <= 512),
    hint               text NOT NULL,
    details            text NOT NULL CHECK (octet_length(details) <= 4096),
    resource           text NOT NULL,
    resource_kind      text,
    launcher_id        uuid,
    recovery_actions   jsonb,
    PRIMARY KEY (task_id, seq)
);

-- The engine adds a row with each failure state, and the projector removes it with the summary.
CREATE TABLE projection_backlog (
    task_id    uuid NOT NULL,
    seq        bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (task_id, seq)
);

CREATE TABLE error_summaries (
    task_id       uuid PRIMARY KEY REFERENCES tasks ON DELETE CASCADE,
    failure_count bigint NOT NULL,
    active        jsonb
);

-- Incidents. The first two tables are projections of the summaries.

CREATE TABLE incidents (
    id               uuid PRIMARY KEY,
    workspace_id     uuid,
    launcher_id      uuid,
    active_count     bigint NOT NULL,
    recovering_count bigint NOT NULL,
    storm            boolean NOT NULL,
    category         text NOT NULL,
    cause            text NOT NULL,
    resource_kind    text NOT NULL,
    resource         text NOT NULL
);

-- `seq` is that of the failure's latest state.
CREATE TABLE incident_failures (
    task_id           uuid NOT NULL,
    failure_id        uuid NOT NULL,
    incident_id       uuid NOT NULL,
    workspace_id      uuid NOT NULL,
    seq               bigint NOT NULL,
    first_occurred_at timestamptz NOT NULL,
    occurred_at       timestamptz NOT NULL,
    recovering        boolean NOT NULL,
    PRIMARY KEY (task_id, failure_id)
);
CREATE INDEX incident_failures_in_order ON incident_failures (incident_id, failure_id);
CREATE INDEX incident_failures_by_first ON incident_failures (incident_id, first_occurred_at);
CREATE INDEX incident_failures_by_last ON incident_failures (incident_id, occurred_at);

CREATE TABLE incident_retries (
    id           uuid PRIMARY KEY,
    incident_id  uuid NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    next_send_at timestamptz NOT NULL DEFAULT now(),
    finished_at  timestamptz,
    rate_per_s   integer NOT NULL,
    state        text NOT NULL DEFAULT 'sending',
    created_by   text NOT NULL,
    role         text NOT NULL,
    -- Of each request that it answered: the `external_id`, or else the Command's id.
    request_keys text[] NOT NULL,
    CHECK ((state = 'sending') = (finished_at IS NULL))
);
CREATE INDEX retries_by_incident ON incident_retries (incident_id, id);
CREATE INDEX retries_finished ON incident_retries (finished_at);
CREATE UNIQUE INDEX retries_sending ON incident_retries (incident_id) WHERE state = 'sending';

-- `id` is that of the recovery's Command, so sending it again changes nothing.
CREATE TABLE retry_outcomes (
    id         uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    retry_id   uuid NOT NULL,
    seq        bigint NOT NULL,
    task_id    uuid NOT NULL,
    failure_id uuid NOT NULL,
    sends      integer NOT NULL DEFAULT 0,
    stamp      text NOT NULL,
    outcome    text NOT NULL,
    reason     text NOT NULL,
    result     text NOT NULL DEFAULT 'recovering',
    UNIQUE (retry_id, seq)
);
CREATE INDEX outcomes_pending ON retry_outcomes (retry_id, seq) WHERE outcome = 'pending';
CREATE INDEX outcomes_open ON retry_outcomes (task_id)
    WHERE sends > 0 AND result IN ('recovering', 'interrupted');

-- Webhooks

CREATE TABLE webhooks (
    id                         uuid PRIMARY KEY,
    name                       text NOT NULL UNIQUE,
    url                        text NOT NULL,
    events                     jsonb,
    workspace_ids              jsonb,
    disabled                   boolean NOT NULL,
    created_at                 timestamptz NOT NULL,
    secret                     text NOT NULL,
    previous_secret            text NOT NULL,
    previous_secret_expires_at timestamptz
);

-- A deleted webhook's rows are cleared away by the projector, a few at a time.
CREATE TABLE webhook_deliveries (
    id              uuid PRIMARY KEY,
    webhook_id      uuid NOT NULL,
    created_at      timestamptz NOT NULL,
    -- When it was made or last re-sent, and its failed attempts since.
    queued_at       timestamptz NOT NULL DEFAULT now(),
    setbacks        integer NOT NULL DEFAULT 0,
    attempts        integer NOT NULL DEFAULT 0,
    next_attempt_at timestamptz DEFAULT now(),
    -- Until then, the projector that began the latest attempt may still be sending.
    claimed_until   timestamptz NOT NULL DEFAULT '-infinity',
    last_attempt_at timestamptz,
    finished_at     timestamptz,
    status          text NOT NULL DEFAULT 'pending',
    event           text NOT NULL,
    last_error      text NOT NULL DEFAULT '',
    data            jsonb NOT NULL,
    CHECK ((status = 'pending') = (finished_at IS NULL))
);
CREATE INDEX deliveries_by_webhook ON webhook_deliveries (webhook_id, id);
CREATE INDEX deliveries_due ON webhook_deliveries (webhook_id, next_attempt_at)
    WHERE status = 'pending';
CREATE INDEX deliveries_pending ON webhook_deliveries (queued_at) WHERE status = 'pending';
CREATE INDEX deliveries_finished ON webhook_deliveries (finished_at) WHERE finished_at IS NOT NULL;

-- Restores

-- Deals with a restore once. Loading a dump changes the cluster's identifier or an object's. A
-- physical backup changes neither, just as a failover does not, so it needs a new label.
CREATE FUNCTION notice_restore(label text, OUT noticed boolean, OUT history uuid)
LANGUAGE plpgsql AS $$
DECLARE
    present text := concat_ws('/', (SELECT system_identifier FROM pg_control_system()),
                              (SELECT oid FROM pg_database WHERE datname = current_database()),
                              to_regclass('deployment')::oid);
    is_new boolean := (SELECT database_identity IS NULL FROM deployment);
BEGIN
    UPDATE deployment
       SET database_identity = present,
           history = gen_random_uuid(),
           restore_labels = array_remove(restore_labels, label) || label,
           -- After a restore, past any revision that a gateway has cached.
           catalog_revision = catalog_revision + CASE WHEN is_new THEN 0 ELSE 1000000 END,
           -- Execution numbers will be used again, and agents' old tokens must not come back.
           agent_token_key = sha256(uuid_send(gen_random_uuid()) || uuid_send(gen_random_uuid()))
     WHERE database_identity IS DISTINCT FROM present
        OR (label <> '' AND label <> ALL (restore_labels));
    noticed := FOUND AND NOT is_new;
    history := (SELECT d.history FROM deployment d);
    IF NOT noticed THEN
        RETURN;
    END IF;

    UPDATE tasks SET restored = true, version = version + 1, wake_at = now()
     WHERE launcher_epoch <> 0 OR first_prompt <> ''
        OR id IN (SELECT task_id FROM other_prompts WHERE NOT held);
    UPDATE launchers SET epoch = 0, used_slots = 0, restored = true;
    DELETE FROM replicas;
    -- Its recoveries may have run since the backup was made.
    UPDATE incident_retries SET state = 'cancelled', finished_at = now() WHERE state = 'sending';
    INSERT INTO controls (id, action, target, actor, reason, created_at)
    SELECT gen_random_uuid(), 'pause', 'all', 'restore', 'the database was restored from a backup', now()
     WHERE NOT EXISTS (SELECT FROM controls
                        WHERE ended_at IS NULL AND action = 'pause' AND target = 'all');
END
$$;
