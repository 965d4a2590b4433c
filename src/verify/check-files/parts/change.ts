/** How the check's part of a file changed, where the rest is the product's. Without `restored`, only the base's whole file undoes it. */
export interface CheckPartChange {
  kind: 'edit' | 'added_test';
  restored?: string;
}
