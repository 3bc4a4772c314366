// Runs of slices from a CT's or MRI's volumes. A `stack` is as `slice_component.Stack`.

class Slices extends Loads {
  // One slice's values, row by row: { values, error }. With a `mask`'s name, they are that mask's.
  slice(stack, index, mask) {
    const { data, error } = this.at(this.#run(stack, index, mask));
    const [Values, count] = [mask ? Uint8Array : Int16Array, stack.columns * stack.rows];
    const start = (index % stack.slices_per_run) * count * Values.BYTES_PER_ELEMENT;
    return { values: data && new Values(data, start, count), error };
  }

  // The addresses of a stack's runs and those of these masks, each with its distance from a slice.
  runsAround(stack, index, masks) {
    const { slices_per_run: perRun, levels_mm: { length } } = stack;
    return Array.from({ length: Math.ceil(length / perRun) }, (_, run) => run * perRun)
      .flatMap((first) => [null, ...masks].map((mask) => (
        { address: this.#run(stack, first, mask), away: Math.abs(first + perRun / 2 - index) })));
  }

  async decode(response) {
    const data = await response.arrayBuffer();
    return { data, pixels: data.byteLength / 2 };
  }

  #run(stack, index, mask) {
    return `${mask ? stack.masks[mask] : stack.address}/${index - (index % stack.slices_per_run)}`;
  }
}
