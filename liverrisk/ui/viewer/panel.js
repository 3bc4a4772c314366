// One ultrasound picture, with clip playback and overlays. Its units are the image's pixels.

const USUAL_FRAME_MS = 40;

const lengthText = (calliper) => (calliper.length_mm === null
  ? `${distance(calliper).toFixed(0)} px, no scale`
  : `${calliper.length_mm.toFixed(1)} mm`);

class Panel extends Stage {
  picture = null;
  #frame = 0;
  #timer = null; // Set while a clip plays.

  // `tools` holds what both panels share, and `onChange` draws everything again.
  constructor(figure, template, frames, tools, onChange) {
    super(figure, template, onChange);
    Object.assign(this, { frames, tools });
    this.canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.zoomByWheel(event);
    }, { passive: false });
    figure.querySelector(".clip button").onclick = () => this.playOrPause();
    figure.querySelector(".clip input").onchange = ({ target }) => this.#goTo(Number(target.value));
    figure.querySelector(".clip input").oninput = figure.querySelector(".clip input").onchange;
  }

  // Another picture starts whole, and a clip at the frame of its lesion, or of its candidate.
  show(picture) {
    if (picture?.key !== this.picture?.key) {
      this.pause();
      this.resetView();
      this.dropCalliper();
      this.#frame = [...Object.values(picture?.lesions ?? {}), ...picture?.marks ?? []][0]?.frame ?? 0;
    }
    this.picture = picture;
  }

  playOrPause() {
    const file = this.#file;
    if (this.#timer) this.pause();
    else if (file?.frame_count > 1) {
      this.calliper = null;
      this.#timer = setInterval(() => this.#advance(), file.frame_ms ?? USUAL_FRAME_MS);
    }
    this.onChange();
  }

  pause() {
    clearInterval(this.#timer);
    this.#timer = null;
  }

  stepFrame(step) {
    const count = this.#file?.frame_count ?? 1;
    if (count > 1) this.#goTo((this.#frame + step + count) % count);
  }

  draw(whenEmpty) {
    const { picture } = this;
    const opening = picture ? this.frames.at(picture.address) : { error: whenEmpty };
    const { image, error } = opening.data ? this.frames.frame(picture.address, this.#frame) : opening;
    this.#describe(image ? "" : error ?? "Loading…", opening.data?.frame_count ?? 1);

    this.clear();
    if (!image) return;
    const pen = this.drawImage(image, image.width, image.height);
    this.#adjustLevels(pen);
    if (this.tools.overlays) this.#drawOverlays(pen, opening.data);
    if (this.calliper) this.drawCalliper(pen, this.calliper, COLOURS.calliper, lengthText(this.calliper));
  }

  dragFor(event) {
    if (!this.tools.measure || event.button || event.shiftKey) return this.panning(event);
    this.pause();
    return this.measuring(event);
  }

  get #file() {
    return this.picture && this.frames.at(this.picture.address).data;
  }

  #goTo(frame) {
    this.pause();
    [this.#frame, this.calliper] = [frame, null];
    this.onChange();
  }

  // Playing waits for frames that are still on their way, and skips none.
  #advance() {
    const next = (this.#frame + 1) % (this.#file?.frame_count ?? 1);
    const { image, error } = this.#file ? this.frames.frame(this.picture.address, next) : {};
    if (error || !this.figure.isConnected) this.pause();
    if (image || error) this.#frame = next;
    this.onChange();
  }

  #describe(message, frameCount) {
    this.write(".message", message);
    this.write("strong", this.picture?.title ?? "");
    this.write("figcaption span", this.picture?.caption ?? "");
    this.write(".clip button", this.#timer ? "Pause" : "Play");
    this.write(".clip output", `Frame ${this.#frame + 1} of ${frameCount}`);
    this.figure.querySelector(".clip").hidden = frameCount === 1;
    Object.assign(this.figure.querySelector(".clip input"), { max: frameCount - 1, value: this.#frame });
    this.canvas.ariaLabel = `Ultrasound: ${this.picture?.title ?? "none"}`;
  }

  // By a table of levels, since not every browser has filters on a canvas.
  #adjustLevels(pen) {
    const { brightness, contrast } = this.tools;
    if (!brightness && !contrast) return;
    const levels = Uint8ClampedArray.from({ length: 256 }, (_, level) => (
      255 * (0.35 + ((level / 255) ** (2 ** -brightness) - 0.35) * 3 ** contrast)));
    const drawn = pen.getImageData(0, 0, this.canvas.width, this.canvas.height);
    const { data } = drawn;
    for (let at = 0; at < data.length; at += 1) if (at % 4 < 3) data[at] = levels[data[at]];
    pen.putImageData(drawn, 0, 0);
  }

  // In a clip, the model's outlines are of one frame, and would mislead on any other.
  #drawOverlays(pen, file) {
    const { outline_px: outline, marks, lesions, pane } = this.picture;
    if (file.frame_count === 1 || marks[0]?.frame === this.#frame) {
      const { left, top } = file.regions[pane] ?? { left: 0, top: 0 };
      this.stroke(pen, COLOURS.liver, () => {
        for (const [x, y] of outline) pen.lineTo(...this.onCanvas([left + x, top + y]));
        pen.closePath();
      });
      for (const { x, y, diameter } of marks) { // A ring around it leaves its edge to be seen.
        const radius = (0.6 * diameter + 4) * this.fit.scale;
        this.stroke(pen, COLOURS.candidate, () => pen.arc(...this.onCanvas([x, y]), radius, 0, 7));
      }
    }
    for (const [number, lesion] of Object.entries(lesions)) {
      if (lesion.frame !== this.#frame) continue;
      this.drawCalliper(pen, lesion, COLOURS.lesion, `Lesion ${number}: ${lengthText(lesion)}`);
    }
  }

  // A scale holds only within its region, so both ends must lie in one.
  measure(start, end) {
    const holds = ({ left, top, width, height }) => [start, end].every(([x, y]) => (
      x >= left && x <= left + width && y >= top && y <= top + height));
    const mmPerPx = this.#file.regions.find(holds)?.mm_per_px;
    const lengthMm = mmPerPx ? Number((distance({ start, end }) * mmPerPx).toFixed(1)) : null;
    this.calliper = { start, end, frame: this.#frame, length_mm: lengthMm };
  }
}
