// Ultrasound files' frames. At a file's own address are its first frame, scale and length.

class Frames extends Loads {
  // One frame of a file that has opened: { image, error }. The frames after it are fetched too.
  frame(address, number) {
    const { frames, frames_per_run: perRun, frame_count: count } = this.at(address).data;
    if (count === 1) return { image: frames[0] };
    const first = number - (number % perRun);
    const run = this.at(`${address}/${first}`);
    if (run.data && first + perRun < count) this.at(`${address}/${first + perRun}`);
    return { image: number ? run.data?.frames[number - first] : frames[0], error: run.error };
  }

  async decode(response) {
    const data = await response.json();
    const frames = await Promise.all(data.frames.map((src) => new Promise((onload, onerror) => {
      const image = Object.assign(new Image(), { onload: () => onload(image), onerror, src });
    })));
    const pixels = frames.reduce((sum, image) => sum + image.width * image.height, 0);
    return { data: { ...data, frames }, pixels };
  }
}
