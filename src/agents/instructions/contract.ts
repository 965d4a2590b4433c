/** One file that the plain agent would put before its model. */
export interface InstructionFile {
  /** From the repository's root, or from `~`. */
  name: string;
  text: string;
  /** Whether an agent finds the same file in its workspace. */
  inBase: boolean;
  /** The paths of the repository that it is for. Without them, it is for all work. */
  scope?: string[];
  /** The patterns that narrow its scope further. */
  patterns?: string[];
  /** Where the agent would load it by itself, whatever its flags say. */
  loadedFrom?: string[];
}

export interface Skill {
  name: string;
  description: string;
  /** Its file, from the repository's root or, for a copy, from the directory of the run's copies. */
  path: string;
  isCopy: boolean;
  /** As for a file. */
  scope?: string[];
}

/** What one agent would load, as plain data. */
export interface Instructions {
  files: InstructionFile[];
  skills: Skill[];
}
