/** Gives each process that runs at the same time as others a small number of its own, for `FAK_SLOT`. */
export class Slots {
  readonly #taken = new Set<number>();

  async use<T>(work: (slot: number) => Promise<T>): Promise<T> {
    let slot = 1;
    while (this.#taken.has(slot)) slot++;
    this.#taken.add(slot);
    try {
      return await work(slot);
    } finally {
      this.#taken.delete(slot);
    }
  }
}
