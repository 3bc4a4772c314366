// Fetches pixels from `frames_route.py`, and keeps the most recently used in memory.

const MOST_KEPT_PIXELS = 500e6;

// A subclass has `async decode(response)`, which gives { data, pixels }.
class Loads {
  #loads = new Map(); // By address, the least recently used first.

  // `onLoad` is called whenever something has arrived, or has failed to.
  constructor(onLoad) {
    this.onLoad = onLoad;
  }

  // What is at an address: { data, error }, with neither until it has arrived.
  at(address) {
    const load = this.#loads.get(address) ?? this.#fetch(address);
    this.#loads.delete(address);
    this.#loads.set(address, load);
    return load;
  }

  // Fetch the first of these that has not been asked for, unless something else is on its way.
  fetchAhead(addresses) {
    const wanted = addresses.find((address) => !this.#loads.has(address));
    if (wanted && !this.isBusy && this.#pixels() < MOST_KEPT_PIXELS / 2) this.at(wanted);
  }

  get isBusy() {
    return [...this.#loads.values()].some((load) => !load.data && !load.error);
  }

  forgetFailures() {
    for (const [address, load] of this.#loads) if (load.error) this.#loads.delete(address);
  }

  #fetch(address) {
    const load = { pixels: 0 };
    const read = async (response) => {
      if (!response.ok) throw new Error(await response.text());
      Object.assign(load, await this.decode(response));
      this.#makeRoom();
    };
    fetch(address).then(read)
      .catch((error) => { load.error = `This image cannot be shown. ${error.message ?? ""}`; })
      .then(this.onLoad);
    return load;
  }

  #pixels() {
    return [...this.#loads.values()].reduce((sum, load) => sum + load.pixels, 0);
  }

  #makeRoom() {
    for (const address of this.#loads.keys()) {
      if (this.#pixels() <= MOST_KEPT_PIXELS) return;
      this.#loads.delete(address);
    }
  }
}
