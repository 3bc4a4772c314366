// One slice of a CT or MRI. Its units are millimetres from the image's top left corner.

const WASH_OPACITY = 0.45;
const WHEEL_PER_SLICE = 40; // A trackpad sends many small turns.
const DRAG_TO_DOUBLE_WIDTH = 200;
const FIRST_CALLIPER_MM = 20;

class SlicePanel extends Stage {
  stack = null; // As `slice_component.Stack`.
  index = null; // Of the slice on show. Null if the stack does not reach the level.
  #wheel = 0;
  #image = document.createElement("canvas");

  // `viewer` holds what the panels share.
  constructor(figure, template, viewer) {
    super(figure, template, viewer.drawSoon);
    this.viewer = viewer;
    figure.onpointerdown = () => viewer.activate(this);
    this.canvas.addEventListener("wheel", (event) => this.#turnWheel(event), { passive: false });
  }

  // A calliper belongs to the slice that it was drawn on, so it goes with that.
  show(stack, index) {
    if (stack?.address !== this.stack?.address || index !== this.index) this.dropCalliper();
    Object.assign(this, { stack, index });
  }

  // Aligning a phase stretches it a little, so a length on one is not given as exact.
  get lengthText() {
    const mm = distance(this.calliper);
    return this.stack.is_aligned ? `about ${mm.toFixed(0)} mm (aligned)` : `${mm.toFixed(1)} mm`;
  }

  // Those of the chosen overlays that this stack has.
  get overlays() {
    return [...this.viewer.overlays].filter((name) => canOverlay(this.stack, name))
      .map((name) => OVERLAYS[name]);
  }

  get masks() {
    return [...new Set(this.overlays.flatMap((each) => each.masks))];
  }

  draw() {
    const { stack, index, viewer } = this;
    const count = stack?.levels_mm.length;
    this.figure.style.visibility = stack ? "" : "hidden";
    this.clear();
    if (!stack) return;
    this.write("strong", stack.title);
    this.write("figcaption span", index === null ? "" : `Slice ${count - index} of ${count}`);
    this.canvas.ariaLabel = stack.title;
    if (index === null) {
      this.write(".message", "It does not reach this level.");
      return;
    }
    // A slice is never shown without its overlays, which would read as having no lesion.
    const loads = [null, ...this.masks].map((mask) => viewer.slices.slice(stack, index, mask));
    const missing = loads.filter((each) => !each.values);
    this.write(".message", missing.length ? missing.find((each) => each.error)?.error ?? "Loading…" : "");
    if (missing.length) return;
    const masks = Object.fromEntries(this.masks.map((name, at) => [name, loads[at + 1].values]));
    const parts = (kind) => this.overlays.flatMap((each) => each[kind]?.(masks, stack) ?? []);
    this.#paint(loads[0].values, parts("washes"));
    const pen = this.drawImage(this.#image, ...this.#sizeMm);
    for (const line of parts("lines")) this.#drawRegions(pen, ...line);
    this.#drawEdges(pen);
    if (this.calliper && viewer.tool === "box") this.#drawBox(pen);
    else if (this.calliper) this.drawCalliper(pen, this.calliper, COLOURS.calliper, this.lengthText);
  }

  dragFor(event) {
    const { tool } = this.viewer;
    if (tool === "pan" || event.button || event.shiftKey) return this.panning(event);
    return tool === "window" ? this.#windowing(event) : this.measuring(event);
  }

  measure(start, end) {
    const within = (point) => point.map((mm, axis) => Math.min(Math.max(mm, 0), this.#sizeMm[axis]));
    this.calliper = { start: within(start), end: within(end) };
  }

  // For the keyboard: put a calliper in the middle of the view, or change which end is moved.
  placeOrSwapEnds() {
    if (this.calliper) this.measure(this.calliper.end, this.calliper.start);
    if (this.calliper || !this.fit) return;
    const { clientWidth, clientHeight } = this.canvas;
    const [x, y] = this.onImage({ offsetX: clientWidth / 2, offsetY: clientHeight / 2 });
    this.measure([x, y], [x + FIRST_CALLIPER_MM, y + (this.viewer.tool === "box" ? FIRST_CALLIPER_MM : 0)]);
  }

  // For the keyboard: move the calliper's end by a millimetre, or with no calliper, the view.
  nudge(step) {
    const { calliper, view } = this;
    if (calliper) this.measure(calliper.start, calliper.end.map((mm, axis) => mm + step[axis]));
    else view.pan = view.pan.map((each, axis) => each - 20 * step[axis]);
  }

  get #sizeMm() {
    const { columns, rows, pixel_mm: [across, down] } = this.stack;
    return [columns * across, rows * down];
  }

  #turnWheel(event) {
    event.preventDefault();
    if (!event.deltaY) return;
    if (event.ctrlKey || event.metaKey) {
      this.zoomByWheel(event);
      return;
    }
    this.#wheel += event.deltaMode ? WHEEL_PER_SLICE * event.deltaY : event.deltaY;
    if (Math.abs(this.#wheel) < WHEEL_PER_SLICE) return;
    this.viewer.activate(this);
    this.viewer.scroll(Math.sign(this.#wheel));
    this.#wheel = 0;
  }

  #windowing({ offsetX: x, offsetY: y }) {
    const { level, width } = this.viewer.windowOf(this.stack);
    return ({ offsetX, offsetY }) => this.viewer.setWindow(this.stack, {
      level: level + width * (offsetY - y) / DRAG_TO_DOUBLE_WIDTH,
      width: width * 2 ** ((offsetX - x) / DRAG_TO_DOUBLE_WIDTH),
    });
  }

  #paint(values, washes) {
    const { columns, rows } = this.stack;
    const { level, width } = this.viewer.windowOf(this.stack);
    const [black, gain] = [level - width / 2, 255 / width];
    const picture = new ImageData(columns, rows);
    const { data } = picture;
    for (let at = 0; at < values.length; at += 1) {
      data[4 * at] = data[4 * at + 1] = data[4 * at + 2] = (values[at] - black) * gain;
      data[4 * at + 3] = 255;
    }
    for (const [colour, strengthAt] of washes) {
      for (let at = 0; at < values.length; at += 1) {
        const share = WASH_OPACITY * strengthAt(at);
        for (let part = 0; share && part < 3; part += 1) {
          data[4 * at + part] += share * (colour[part] - data[4 * at + part]);
        }
      }
    }
    Object.assign(this.#image, { width: columns, height: rows });
    this.#image.getContext("2d").putImageData(picture, 0, 0);
  }

  #drawRegions(pen, rgb, regionAt, numberAt) {
    const [across, down] = this.stack.pixel_mm;
    const onCanvas = (x, y) => this.onCanvas([x * across, y * down]);
    const { edges, places } = traceRegions(this.stack, regionAt);
    this.stroke(pen, `rgb(${rgb})`, () => {
      for (const [x0, y0, x1, y1] of edges) {
        pen.moveTo(...onCanvas(x0, y0));
        pen.lineTo(...onCanvas(x1, y1));
      }
    });
    for (const place of numberAt ? places : []) {
      const [x, y] = onCanvas(...place[numberAt]);
      this.label(pen, String(place.region), `rgb(${rgb})`, [x - 4, y + (numberAt === "top" ? -5 : 5)]);
    }
  }

  // The patient's sides, the window and the zoom.
  #drawEdges(pen) {
    const { clientWidth, clientHeight } = this.canvas;
    const { stack: { sides: [left, top] }, view: { zoom } } = this;
    const { level, width } = this.viewer.windowOf(this.stack);
    const notes = [
      this.viewer.isCt ? `L ${level.toFixed(0)}  W ${width.toFixed(0)} HU` : "",
      zoom > 1 ? `Zoom ${zoom.toFixed(1)}×` : "",
    ];
    this.label(pen, left, COLOURS.liver, [6, clientHeight / 2]);
    this.label(pen, top, COLOURS.liver, [clientWidth / 2, 18]);
    this.label(pen, notes.filter(Boolean).join("   "), COLOURS.calliper, [6, clientHeight - 8]);
  }

  #drawBox(pen) {
    const [[x0, y0], [x1, y1]] = [this.calliper.start, this.calliper.end].map((end) => this.onCanvas(end));
    this.stroke(pen, COLOURS.lesion, () => {
      pen.rect(x0, y0, x1 - x0, y1 - y0);
      pen.rect(x1 - 3, y1 - 3, 6, 6);
    });
  }
}
