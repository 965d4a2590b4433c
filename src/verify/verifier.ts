import type { History } from '../workspace/git/history.ts';
import type { Checks } from './checks.ts';

/** All that changes on one base are judged with. */
export interface Verifier {
  history: History;
  checks: Checks;
  /** The command that installs dependencies, if there is one. */
  setup?: string;
  hasReviewer: boolean;
  /** Paths that the user named as the work, and so are the product even where a check executes them. */
  productPaths: ReadonlySet<string>;
}
