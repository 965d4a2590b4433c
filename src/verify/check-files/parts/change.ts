/** How the check's part of a file changed, where the rest is the product's. `CheckFileChange` explains the fields. */
export interface CheckPartChange {
  kind: 'edit' | 'added_test';
  restored?: string;
  onBase?: string;
}
