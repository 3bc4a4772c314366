// The CT and MRI viewer's buttons and keys. `slice_component.py` says what it is sent.

const TOOLS = ["window", "pan", "measure", "box"];
const MRI_PANELS = 3;
const MOST_WIDTH = 4000;
const BY_KEYS = "Or press Enter, then Shift and the arrows; Enter again moves the other end.";
const HINTS = {
  window: "The wheel or ↑ ↓ changes the slice, Ctrl and the wheel or + − zooms, and dragging sets the window.",
  pan: "Drag, or press Shift and the arrows.",
  measure: `Drag across the lesion. ${BY_KEYS}`,
  box: `On the lesion's widest slice, drag a box that just touches its edges. ${BY_KEYS}`,
};
// By study, the level that each plane is at. It outlasts the viewer, which goes during an analysis.
const LEVELS_MM = new Map();

class SliceViewer {
  tool = "window";
  overlays = new Set(["Lesions"]);
  #panels = { now: [], before: [] };
  #active = 0; // Which of the study's own panels the keys are for.
  #chosen = []; // For an MRI, which stack each panel shows.
  #windows = new Map();
  #views = new Map(); // By plane.
  #isComparing = false;
  #isEnlarged = false;

  constructor(root) {
    this.find = (id) => root.querySelector(`#${id}`);
    this.box = root.querySelector(".viewer");
    this.drawSoon = beforeNextPaint(this.box, () => this.#draw());
    this.slices = new Slices(this.drawSoon);
    new ResizeObserver(this.drawSoon).observe(this.box);
    this.#listen();
  }

  update(data, ask) {
    const isSame = JSON.stringify(data) === JSON.stringify(this.data);
    Object.assign(this, { data, ask, isCt: data.modality === "CT" });
    if (isSame) return;
    if (!LEVELS_MM.has(data.study)) LEVELS_MM.set(data.study, new Map());
    this.box.ariaLabel = `${data.modality} viewer`;
    this.#makePanels();
    this.#makeButtons();
    this.#arrange();
  }

  activate(panel) {
    this.#active = Math.max(...Object.values(this.#panels).map((row) => row.indexOf(panel)));
    this.drawSoon();
  }

  // Go so many slices towards the feet. Slices are numbered from the head down, as a scanner does.
  scroll(steps) {
    const { stack } = this.#panel;
    this.#goTo(this.#nearest(stack) - steps);
  }

  // A CT's phases share a window, since they are in the same units. An MRI's series do not.
  windowOf(stack) {
    const [black, white] = stack.window;
    return this.#windows.get(this.#windowKey(stack)) ?? { level: (black + white) / 2, width: white - black };
  }

  setWindow(stack, { level, width }) {
    this.#windows.set(this.#windowKey(stack), { level, width: Math.min(Math.max(width, 2), 2 * MOST_WIDTH) });
  }

  get #panel() {
    return this.#panels.now[this.#active];
  }

  get #shown() {
    return [...this.#panels.now, ...(this.#isComparing ? this.#panels.before : [])]
      .filter((panel) => !panel.figure.hidden);
  }

  // The panel whose calliper is offered: the active one's, or the earlier study's below it.
  get #measured() {
    return [this.#panel, this.#panels.before[this.#active]].find((panel) => panel.calliper);
  }

  #windowKey(stack) {
    return this.isCt ? "HU" : stack.address;
  }

  #levelMm(stack) {
    const levels = LEVELS_MM.get(this.data.study);
    if (!levels.has(stack.plane)) levels.set(stack.plane, stack.levels_mm[stack.start]);
    return levels.get(stack.plane);
  }

  #nearest(stack) {
    const away = stack.levels_mm.map((mm) => Math.abs(mm - this.#levelMm(stack)));
    return away.indexOf(Math.min(...away));
  }

  #goTo(index) {
    const { levels_mm: levels, plane } = this.#panel.stack;
    LEVELS_MM.get(this.data.study).set(plane, levels[Math.min(Math.max(index, 0), levels.length - 1)]);
    this.slices.forgetFailures();
    this.#arrange();
  }

  #makePanels() {
    const { stacks } = this.data;
    const count = this.isCt ? stacks.length : Math.min(stacks.length, MRI_PANELS);
    this.#active = Math.min(this.#active, count - 1);
    this.#chosen = Array.from({ length: count }, (_, place) => place);
    for (const row of ["now", "before"]) {
      this.#panels[row] = this.#chosen.map((place) => {
        const panel = new SlicePanel(document.createElement("figure"), this.find("panel"), this);
        const select = panel.figure.querySelector("select");
        panel.figure.querySelector(this.isCt ? "select" : "strong").hidden = true;
        select.append(...(this.isCt ? [] : stacks).map(({ title }, at) => new Option(title, at, false, at === place)));
        select.ariaLabel = `Series in image ${place + 1}`;
        select.onchange = () => {
          [this.#chosen[place], this.#active] = [Number(select.value), place];
          this.#arrange();
          if (panel.index === null) this.#goTo(this.#nearest(panel.stack));
        };
        return panel;
      });
      this.find(row).replaceChildren(...this.#panels[row].map((panel) => panel.figure));
    }
  }

  #makeButtons() {
    const { presets, outlines, stacks } = this.data;
    const fill = (id, names, press, title) => this.find(id).replaceChildren(...names.map((name, at) => (
      Object.assign(document.createElement("button"), {
        textContent: name,
        title: title?.(at) ?? "",
        onclick: () => {
          press(name, at);
          this.#arrange();
        },
      }))));
    const toggle = (name) => this.overlays.delete(name) || this.overlays.add(name);
    const offered = Object.keys(OVERLAYS).filter((name) => canOverlay(stacks[0], name));
    this.overlays = new Set(offered.filter((name) => this.overlays.has(name)));
    fill("presets", Object.keys(presets).map((name) => `${name} window`), (_, at) => this.#usePreset(at), (at) => at + 1);
    fill("overlays", offered, toggle);
    fill("outlines", Object.keys(outlines), (name) => this.#goTo(outlines[name]));
  }

  #listen() {
    const useTool = (tool) => () => {
      if (tool === "box" && !this.data.may_outline) return;
      if ([tool, this.tool].includes("box")) this.#dropCallipers(); // A box is no measurement.
      this.tool = tool;
    };
    const buttons = {
      ...Object.fromEntries(TOOLS.map((tool) => [tool, useTool(tool)])),
      compare: () => { this.#isComparing = !this.#isComparing && this.data.earlier.some(Boolean); },
      enlarge: () => { this.#isEnlarged = !this.#isEnlarged; },
      reset: () => this.#reset(),
      discard: () => this.#dropCallipers(),
      outline: () => this.#askToOutline(),
      key: () => this.#askForKeyImage(),
    };
    const arrow = (step, plain) => (event) => (event.shiftKey ? this.#panel.nudge(step) : plain());
    const turn = (by) => () => { this.#active = (this.#active + by + this.#chosen.length) % this.#chosen.length; };
    const keys = {
      arrowup: arrow([0, -1], () => this.scroll(-1)),
      arrowdown: arrow([0, 1], () => this.scroll(1)),
      arrowleft: arrow([-1, 0], turn(-1)),
      arrowright: arrow([1, 0], turn(1)),
      pageup: () => this.scroll(-10),
      pagedown: () => this.scroll(10),
      enter: () => ["measure", "box"].includes(this.tool) && this.#panel.placeOrSwapEnds(),
      "+": () => this.#panel.zoomBy(1.5),
      "=": () => this.#panel.zoomBy(1.5),
      "-": () => this.#panel.zoomBy(1 / 1.5),
      ...Object.fromEntries([1, 2, 3, 4].map((number) => [number, () => this.#usePreset(number - 1)])),
      0: buttons.reset,
      delete: buttons.discard,
      b: buttons.box,
      e: buttons.enlarge,
      k: buttons.key,
      l: buttons.compare,
      m: buttons.measure,
      p: buttons.pan,
      w: buttons.window,
    };
    listenForClicks(this.box, buttons, () => this.#arrange());
    listenForKeys(this.box, keys, () => this.#arrange());
    this.find("slice").oninput = ({ target }) => this.#goTo(target.max - target.value);
    for (const part of ["level", "width"]) {
      this.find(part).oninput = ({ target }) => {
        const { stack } = this.#panel;
        this.setWindow(stack, { ...this.windowOf(stack), [part]: Number(target.value) });
        this.drawSoon();
      };
    }
  }

  #usePreset(place) {
    const [black, white] = Object.values(this.data.presets)[place] ?? this.#panel.stack.window;
    this.setWindow(this.#panel.stack, { level: (black + white) / 2, width: white - black });
  }

  #reset() {
    this.#windows.clear();
    this.#views.clear();
    this.slices.forgetFailures();
  }

  #dropCallipers() {
    for (const panel of Object.values(this.#panels).flat()) panel.dropCalliper();
  }

  #askToOutline() {
    if (this.tool !== "box" || !this.#panel.calliper) return;
    this.#ask();
    this.#dropCallipers();
  }

  #askForKeyImage() {
    if (this.data.may_take_key_images && this.#panel.fit) this.#ask();
  }

  // As `slice_component.Marked`.
  #ask() {
    const { stack, index, calliper } = this.#panel;
    const { level, width } = this.windowOf(stack);
    this.ask({
      address: stack.address,
      index,
      window: [level - width / 2, level + width / 2],
      ends_mm: calliper && [calliper.start, calliper.end],
    });
  }

  // Give each panel its stack, and the slice of that at the level of the others in its plane.
  #arrange() {
    const { stacks, earlier } = this.data;
    for (const [row, own] of [["now", stacks], ["before", earlier]]) {
      this.#panels[row].forEach((panel, place) => {
        const stack = own[this.#chosen[place]] ?? null;
        const index = stack && this.#nearest(stack);
        const reaches = stack && Math.abs(stack.levels_mm[index] - this.#levelMm(stack)) <= stack.reach_mm;
        panel.show(stack, reaches ? index : null);
        if (stack && !this.#views.has(stack.plane)) this.#views.set(stack.plane, wholeView());
        if (stack) panel.view = this.#views.get(stack.plane);
      });
    }
    this.drawSoon();
  }

  #draw() {
    for (const row of Object.values(this.#panels)) {
      row.forEach(({ figure }, place) => { figure.hidden = this.#isEnlarged && place !== this.#active; });
    }
    this.#drawControls();
    for (const panel of this.#shown) panel.draw();
    // The nearest slices first, so that the next turn of the wheel finds them here already.
    const runs = this.#shown.filter(({ stack }) => stack)
      .flatMap(({ stack, masks }) => this.slices.runsAround(stack, this.#nearest(stack), masks));
    this.slices.fetchAhead(runs.sort((a, b) => a.away - b.away).map((run) => run.address));
    this.box.dataset.fetching = this.slices.isBusy;
  }

  #drawControls() {
    const { data } = this;
    const { stack, calliper } = this.#panel;
    const set = (id, properties) => Object.assign(this.find(id), properties);
    const { level, width } = this.windowOf(stack);
    const presets = Object.values(data.presets);
    const count = stack.levels_mm.length;
    const isBox = this.tool === "box";
    for (const tool of TOOLS) set(tool, { ariaPressed: String(this.tool === tool) });
    for (const button of this.find("overlays").children) {
      button.ariaPressed = String(this.overlays.has(button.textContent));
    }
    [...this.find("presets").children].forEach((button, at) => {
      button.ariaPressed = String(presets[at][0] === level - width / 2 && presets[at][1] === level + width / 2);
    });
    for (const panel of this.#panels.now) panel.figure.classList.toggle("is-active", panel === this.#panel);
    set("box", { hidden: !data.may_outline });
    set("compare", {
      hidden: !data.earlier.some(Boolean), textContent: data.earlier_label, ariaPressed: String(this.#isComparing),
    });
    this.box.classList.toggle("is-comparing", this.#isComparing);
    set("before", { hidden: !this.#isComparing });
    set("enlarge", { ariaPressed: String(this.#isEnlarged) });
    set("slice", { max: count, value: count - this.#nearest(stack) });
    set("level", { min: this.isCt ? -1000 : -MOST_WIDTH, max: this.isCt ? 1000 : MOST_WIDTH, value: level });
    set("width", { max: MOST_WIDTH, value: width });
    set("outline", { hidden: !isBox, disabled: !calliper });
    set("key", { hidden: !data.may_take_key_images, disabled: this.#panel.index === null });
    set("length", { value: this.#measured && !isBox ? `${this.#measured.stack.title}: ${this.#measured.lengthText}` : "" });
    set("discard", { hidden: !this.#measured });
    const legends = [...this.overlays].map((name) => OVERLAYS[name].legend ?? "");
    const matched = this.#isComparing ? "The earlier study is matched by the level of the liver." : "";
    set("hint", { textContent: [HINTS[this.tool], matched, ...legends].join(" ") });
  }
}

export default ({ data, parentElement, setTriggerValue }) => {
  const box = parentElement.querySelector(".viewer");
  box.viewer ??= new SliceViewer(parentElement);
  box.viewer.update(data, (marked) => setTriggerValue("marked", marked));
};
