// The ultrasound viewer's buttons and keys. `component.py` says what it is sent, and what it can ask for.

class Viewer {
  #tools = { measure: false, overlays: true, compare: false, brightness: 0, contrast: 0 };
  #key = null; // Of the picture that is open.
  #earlierStep = 0;
  #drawSoon;
  #sent = { requests: [], has_loose_calliper: false }; // As `component.ViewerState`.

  constructor(root) {
    this.find = (id) => root.querySelector(`#${id}`);
    this.box = root.querySelector(".viewer");
    const draw = this.#drawSoon = beforeNextPaint(this.box, () => this.#draw());
    this.frames = new Frames(draw);
    [this.now, this.before] = ["now", "before"].map((id) => (
      new Panel(this.find(id), this.find("panel"), this.frames, this.#tools, draw)));
    new ResizeObserver(draw).observe(this.now.canvas);
    this.#listen();
    setTimeout(() => this.box.focus({ preventScroll: true }), 100); // After the dialog takes it.
  }

  update(data, sendState) {
    Object.assign(this, { data, sendState });
    const isThere = (key) => data.pictures.some((each) => each.key === key);
    this.#key = [this.#key, data.start].find(isThere) ?? data.pictures[0].key;
    this.#showOpen();
  }

  #listen() {
    const toggle = (tool) => () => { this.#tools[tool] = !this.#tools[tool]; };
    const request = (wish) => () => this.#ask(wish, null);
    const buttons = {
      previous: () => this.#open(this.#position - 1),
      next: () => this.#open(this.#position + 1),
      measure: toggle("measure"),
      overlays: toggle("overlays"),
      compare: toggle("compare"),
      reset: () => this.#reset(),
      candidate: () => this.#open(this.#nextCandidate),
      add: () => this.#addLesion(),
      discard: () => { this.now.calliper = null; },
      reject: request("reject"),
      restore: request("restore"),
      details: request("details"),
    };
    const keys = {
      arrowleft: buttons.previous,
      arrowright: buttons.next,
      arrowup: () => { this.#earlierStep -= 1; },
      arrowdown: () => { this.#earlierStep += 1; },
      " ": () => this.now.playOrPause(),
      ",": () => this.now.stepFrame(-1),
      ".": () => this.now.stepFrame(1),
      "+": () => this.now.zoomBy(1.5),
      "=": () => this.now.zoomBy(1.5),
      "-": () => this.now.zoomBy(1 / 1.5),
      0: buttons.reset,
      delete: buttons.discard,
      l: buttons.compare,
      m: buttons.measure,
      n: buttons.candidate,
      o: buttons.overlays,
    };
    listenForClicks(this.box, buttons, () => this.#showOpen());
    listenForKeys(this.box, keys, () => this.#showOpen());
    for (const id of ["brightness", "contrast"]) {
      this.find(id).oninput = ({ target }) => {
        this.#tools[id] = Number(target.value);
        this.#drawSoon();
      };
    }
  }

  get #position() {
    return this.data.pictures.findIndex((each) => each.key === this.#key);
  }

  // The position of the next other picture with an unreviewed candidate, or -1.
  get #nextCandidate() {
    const others = this.data.pictures
      .flatMap((each, position) => (each.is_unreviewed && each.key !== this.#key ? position : []));
    return others.find((position) => position > this.#position) ?? others[0] ?? -1;
  }

  #open(position) {
    this.#key = this.data.pictures[position]?.key ?? this.#key;
    this.frames.forgetFailures();
  }

  #reset() {
    for (const id of ["brightness", "contrast"]) this.find(id).value = this.#tools[id] = 0;
    for (const panel of [this.now, this.before]) panel.resetView();
    this.frames.forgetFailures();
  }

  #addLesion() {
    const { calliper } = this.now;
    if (!calliper) return;
    this.now.calliper = null;
    this.#tools.overlays = true;
    this.#ask("add", calliper);
  }

  #ask(wish, calliper) {
    const { requests } = this.#sent;
    const id = `${Date.now()} ${requests.length}`;
    this.#send([...requests, { id, wish, picture: this.#key, calliper }]);
  }

  // Tell the server of a new request, or that a calliper has come or gone.
  #send(requests) {
    const isLoose = Boolean(this.now.calliper) && this.data.may_record;
    if (requests === this.#sent.requests && isLoose === this.#sent.has_loose_calliper) return;
    this.#sent = { requests, has_loose_calliper: isLoose };
    this.sendState(this.#sent);
  }

  #showOpen() {
    const picture = this.data.pictures[this.#position];
    const earlierKey = picture.earlier.at(this.#earlierStep % picture.earlier.length);
    this.now.show(picture);
    this.before.show(this.#tools.compare && this.data.earlier.find(({ key }) => key === earlierKey) || null);
    this.#drawSoon();
  }

  #draw() {
    this.#drawControls();
    this.now.draw();
    if (this.#tools.compare) this.before.draw("The visit before has no image of this view.");
    this.#fetchAhead();
    if (!this.now.isDragging) this.#send(this.#sent.requests);
  }

  #drawControls() {
    const { pictures, earlier, may_record: mayRecord } = this.data;
    const { picture, calliper, view: { zoom } } = this.now;
    const set = (id, properties) => Object.assign(this.find(id), properties);
    for (const tool of ["measure", "overlays", "compare"]) {
      set(tool, { ariaPressed: String(this.#tools[tool]) });
    }
    this.box.classList.toggle("is-measuring", this.#tools.measure);
    set("position", { value: `${this.#position + 1} of ${pictures.length}` });
    set("previous", { disabled: this.#position === 0 });
    set("next", { disabled: this.#position === pictures.length - 1 });
    set("compare", { disabled: !earlier.length });
    set("before", { hidden: !this.#tools.compare });
    set("zoom", { value: zoom > 1 ? `Zoom ${zoom.toFixed(1)}×` : "" });
    const hint = this.#tools.measure ? "Drag across the lesion." : "Press Measure first.";
    set("length", { value: calliper ? lengthText(calliper) : mayRecord ? hint : "" });
    set("add", { hidden: !mayRecord, disabled: !calliper });
    set("candidate", { hidden: this.#nextCandidate < 0 });
    set("discard", { hidden: !calliper });
    const isMeasured = Object.keys(picture.lesions).length > 0;
    set("reject", {
      hidden: !mayRecord || !picture.is_unreviewed,
      textContent: isMeasured ? "No other lesion in this image" : "No lesion in this image",
    });
    set("restore", { hidden: !mayRecord || !picture.has_rejected_marks });
    set("details", { hidden: !picture.has_details });
  }

  // The nearest pictures first, so that the next press of an arrow finds its image here already.
  #fetchAhead() {
    const { pictures, earlier } = this.data;
    const at = this.#position;
    const nearest = [...pictures.keys()].sort((a, b) => Math.abs(a - at) - Math.abs(b - at) || b - a);
    const wanted = [...nearest.map((each) => pictures[each]), ...(this.#tools.compare ? earlier : [])];
    this.frames.fetchAhead(wanted.map((each) => each.address));
  }
}

export default ({ data, parentElement, setStateValue }) => {
  const box = parentElement.querySelector(".viewer");
  box.viewer ??= new Viewer(parentElement);
  box.viewer.update(data, (state) => setStateValue("sent", state));
};
