/** How the check's share of a mixed file changed. Without `restored`, only the base's whole file undoes it. */
export interface Difference {
  kind: 'edit' | 'added_test';
  restored?: string;
}
