// What the server and the page send each other. It imports nothing, since both are built from it.

/** Written by `html` of src/view/report/markup.ts, which escapes all that an agent or a user wrote. */
export type Html = string;

export interface ListRow {
  id: string;
  title: string;
  sign: string;
  tone: string;
  /** Its state, or what it needs. */
  word: string;
  remark: string;
  launchedAt: string;
}

export interface ListView {
  repository: string;
  /** `more` counts the rows that were left out. */
  groups: { title: string; rows: ListRow[]; more: number }[];
  needing: number;
  isEmpty: boolean;
  canStart: boolean;
}

export interface DecisionView {
  /** Changes with anything that the user would agree to. */
  key: string;
  place: 'card' | 'header' | 'footer';
  tone: string;
  title: string;
  body: Html;
  field?: { kind: 'text' | 'tokens'; label: string; initial: string };
  button: string;
}

export interface TranscriptTab {
  key: string;
  name: string;
  remark: string;
  /** Why its work was rejected. */
  rejection?: string;
}

/** A run or a wave. */
export interface SubjectView {
  id: string;
  shortId: string;
  title: string;
  launchedAt: string;
  /** The wave or the contest that it is one of. */
  parent?: { id: string; label: string };
  isLive: boolean;
  head: Html;
  /** What this server is carrying out for it, and what went wrong with the last thing that it carried out. */
  doing?: string;
  failure?: string;
  decisions: DecisionView[];
  sections: Record<string, Html>;
  /** A wave has none. */
  transcripts?: TranscriptTab[];
}

export interface Step {
  kind: string;
  sign: string;
  text: string;
}

export interface TranscriptPage {
  steps: Step[];
  next: number;
  hasMore: boolean;
}

export interface DiffLines {
  lines: { kind: string; text: string }[];
  cut: number;
}

export interface StartChoices {
  backends: string[];
  backend: string;
  /** What is used if the form leaves it open. */
  model?: string;
  effort?: string;
  cap: string;
  team: string;
  checks: string[];
  efforts: string[];
}

export type Team = 'usual' | 'solo' | 'rivals' | 'read_only';

/** As typed. An empty field leaves the setting as it is. */
export type StartForm = Record<'task' | 'checks' | 'backend' | 'model' | 'effort' | 'cap' | 'rivals', string> & {
  team: Team;
};
