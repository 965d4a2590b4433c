// Apart from the schema, which takes milliseconds to build and which only the JSON Schemas need at run time.
export const STATUS_SCHEMA = 'fak.codex_orchestration_status.v1';
