// A canvas that shows one image, with zoom, pan and a calliper. Both viewers' panels extend it.

const COLOURS = { liver: "#F0E442", candidate: "#56B4E9", calliper: "#FFFFFF", lesion: "#E69F00" };
const MOST_ZOOM = 12;
const SHORTEST_CALLIPER = 2; // In the image's units.
const HANDLE_REACH = 10;

const distance = ({ start, end }) => Math.hypot(end[0] - start[0], end[1] - start[1]);
const wholeView = () => ({ zoom: 1, pan: [0, 0] });

// A subclass has `dragFor(event)`, which gives what to do at each move of a drag that starts so,
// and `measure(start, end)`, which sets the calliper. It chooses the units of its image.
class Stage {
  calliper = null;
  view = wholeView(); // Panels that share this object move together.
  fit = null; // Where the image was last drawn on the canvas: { scale, left, top }.
  #onDrag = null;

  // `onChange` draws everything again.
  constructor(figure, template, onChange) {
    Object.assign(this, { figure, onChange });
    figure.append(template.content.cloneNode(true));
    this.canvas = figure.querySelector("canvas");
    this.canvas.onpointerdown = (event) => this.#startDrag(event);
    this.canvas.onpointermove = (event) => this.#drag(event);
    this.canvas.onlostpointercapture = () => this.#endDrag();
  }

  get isDragging() {
    return Boolean(this.#onDrag);
  }

  dropCalliper() {
    this.calliper = this.#onDrag = null;
  }

  resetView() {
    Object.assign(this.view, wholeView());
  }

  zoomBy(factor, around) {
    const { view, canvas } = this;
    const middle = [canvas.clientWidth / 2, canvas.clientHeight / 2];
    const zoom = Math.min(Math.max(view.zoom * factor, 1), MOST_ZOOM);
    const offset = middle.map((each, axis) => (around?.[axis] ?? each) - each);
    view.pan = offset.map((each, axis) => each - (each - view.pan[axis]) * zoom / view.zoom);
    view.zoom = zoom;
    if (zoom === 1) this.resetView();
    this.onChange();
  }

  zoomByWheel(event) {
    this.zoomBy(event.deltaY < 0 ? 1.2 : 1 / 1.2, [event.offsetX, event.offsetY]);
  }

  write(selector, text) {
    const element = this.figure.querySelector(selector);
    if (element.textContent !== text) element.textContent = text;
  }

  clear() {
    const { canvas } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    this.fit = null;
  }

  // Draw an image that is `across` by `down` units on the cleared canvas, and return the pen.
  drawImage(image, across, down) {
    const { canvas, view: { zoom, pan } } = this;
    const scale = zoom * Math.min(canvas.clientWidth / across, canvas.clientHeight / down);
    const left = (canvas.clientWidth - scale * across) / 2 + pan[0];
    const top = (canvas.clientHeight - scale * down) / 2 + pan[1];
    this.fit = { scale, left, top };
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.drawImage(image, left, top, scale * across, scale * down);
    return pen;
  }

  drawCalliper(pen, calliper, colour, text) {
    const ends = [calliper.start, calliper.end].map((point) => this.onCanvas(point));
    const trace = () => {
      for (const end of ends) pen.lineTo(...end);
      for (const [x, y] of ends) {
        pen.rect(x - 6, y, 12, 0);
        pen.rect(x, y - 6, 0, 12);
      }
    };
    this.stroke(pen, "black", trace, 3.5); // So that it shows on a bright lesion.
    this.stroke(pen, colour, trace);
    const [x, y] = ends[0][0] > ends[1][0] ? ends[0] : ends[1];
    this.label(pen, text, colour, [x + 12, y - 8]);
  }

  // Text is moved left if the canvas would cut it, since half of a number reads as another.
  label(pen, text, colour, [x, y]) {
    Object.assign(pen, { font: "600 14px sans-serif", fillStyle: colour, strokeStyle: "black", lineWidth: 3 });
    const room = this.canvas.clientWidth - pen.measureText(text).width - 2;
    const left = x < this.canvas.clientWidth + 12 ? Math.min(x, room) : x;
    pen.strokeText(text, left, y);
    pen.fillText(text, left, y);
  }

  stroke(pen, colour, trace, lineWidth = 1.5) {
    Object.assign(pen, { strokeStyle: colour, lineWidth, lineJoin: "round" });
    pen.beginPath();
    trace();
    pen.stroke();
  }

  onCanvas([x, y]) {
    const { scale, left, top } = this.fit;
    return [left + scale * x, top + scale * y];
  }

  onImage({ offsetX, offsetY }) {
    const { scale, left, top } = this.fit;
    return [(offsetX - left) / scale, (offsetY - top) / scale];
  }

  panning(event) {
    const [x, y] = [event.offsetX - this.view.pan[0], event.offsetY - this.view.pan[1]];
    return ({ offsetX, offsetY }) => { this.view.pan = [offsetX - x, offsetY - y]; };
  }

  // A drag from one of the calliper's ends moves that end. Any other starts a new calliper.
  measuring(event) {
    const pressed = this.onImage(event);
    const isHeld = (end) => distance({ start: pressed, end }) * this.fit.scale < HANDLE_REACH;
    const ends = this.calliper ? [this.calliper.start, this.calliper.end] : [];
    const start = ends[1 - ends.findIndex(isHeld)] ?? pressed; // The end that stays.
    return (moved) => this.measure(start, this.onImage(moved));
  }

  #startDrag(event) {
    if (!this.fit) return;
    this.canvas.setPointerCapture(event.pointerId);
    this.#onDrag = this.dragFor(event);
    this.#drag(event);
  }

  #drag(event) {
    if (!this.#onDrag || !this.fit) return;
    this.#onDrag(event);
    this.onChange();
  }

  #endDrag() {
    this.#onDrag = null;
    if (this.calliper && distance(this.calliper) < SHORTEST_CALLIPER) this.calliper = null;
    this.onChange();
  }
}
