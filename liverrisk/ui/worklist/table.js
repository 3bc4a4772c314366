// Draws the rows that `table.py` sends. The selection outlasts sorting, paging and filtering.
const selections = (window.liverRiskSelections ??= new Map());

export default ({ data, parentElement, setTriggerValue }) => {
  if (selections.get(data.name)?.id !== data.selection_id) {
    selections.set(data.name, { id: data.selection_id, keys: new Set(), count: "" });
  }
  const selection = selections.get(data.name);
  const selected = selection.keys;
  const canAct = data.buttons.length > 0;
  const press = (what) => () => setTriggerValue("pressed", what);

  const boxes = data.rows.map((row, at) => make("input", {
    type: "checkbox",
    id: `select ${row.key}`,
    ariaLabel: `Select ${row.patient_id}`,
    onclick: (event) => {
      const from = event.shiftKey ? selection.lastTicked ?? at : at;
      tick(data.rows.slice(Math.min(from, at), Math.max(from, at) + 1), event.target.checked);
      selection.lastTicked = at;
    },
  }));
  const wholePage = make("input", {
    type: "checkbox",
    id: "whole page",
    ariaLabel: "Select this page",
    onclick: (event) => tick(data.rows, event.target.checked),
  });
  const tick = (rows, isTicked) => {
    for (const row of rows) {
      if (!isTicked) selected.delete(row.key);
      else if (selected.size < data.most_selected) selected.add(row.key);
    }
    showSelection();
  };
  const replaceSelection = (keys) => {
    selected.clear();
    for (const each of keys) selected.add(each);
    showSelection();
  };

  const count = make("input", {
    type: "number",
    id: "count",
    min: 1,
    max: data.most_selected,
    required: true,
    value: selection.count,
    oninput: () => { selection.count = count.value; },
  });
  const selectFirst = (event) => {
    event.preventDefault();
    replaceSelection(data.first_keys.slice(0, count.valueAsNumber));
  };
  const tally = make("strong", { role: "status" });
  const buttons = data.buttons.map((label) => make("button", {
    id: label,
    onclick: (event) => openDialog(event, {
      bulk: label, rows: [...selected].map((each) => JSON.parse(each)),
    }),
  }, label));
  const clear = make("button", { id: "clear", onclick: () => replaceSelection([]) }, "Clear");
  const toolbar = make(
    "div",
    { className: "toolbar" },
    make(
      "form",
      { onsubmit: selectFirst },
      make("label", { htmlFor: "count" }, "Select the first"),
      count,
      make("button", { id: "select first" }, "Select"),
    ),
    ...buttons,
    clear,
    tally,
  );
  const showSelection = () => {
    data.rows.forEach((row, at) => { boxes[at].checked = selected.has(row.key); });
    const onPage = boxes.filter((box) => box.checked).length;
    wholePage.checked = onPage > 0 && onPage === boxes.length;
    const elsewhere = selected.size > onPage ? `, ${selected.size - onPage} not on this page` : "";
    tally.textContent = selected.size ? `${selected.size} selected${elsewhere}` : "";
    for (const button of [...buttons, clear]) button.disabled = !selected.size;
  };

  const heading = (column) => {
    const direction = data.is_reversed ? "descending" : "ascending";
    return make(
      "th",
      { scope: "col", ariaSort: column === data.sorted_by ? direction : null },
      make("button", { id: `sort ${column}`, onclick: press({ sort: column }) }, column),
    );
  };
  const badge = (text, colour) => make("span", { className: `badge ${colour}` }, text);
  const line = (row, at) => make(
    "tr",
    {},
    canAct && make("td", {}, boxes[at]),
    make("th", { scope: "row" }, make(
      "button",
      { id: `open ${row.key}`, onclick: press({ open: row.patient_id }) },
      row.name ? `${row.patient_id} · ${row.name}` : row.patient_id,
    )),
    make(
      "td",
      { className: "step" },
      badge(row.status, row.colour),
      row.is_escalated && badge("Escalated", "red"),
      make("strong", {}, row.action),
      make("small", {}, row.why),
    ),
    ...Object.entries(row.figures).map(([className, [main, small]]) => make(
      "td", { className }, make("span", {}, main), make("small", {}, small),
    )),
    canAct && make("td", { className: "last" }, row.step_key && make("button", {
      id: `act ${row.key}`,
      className: "act",
      title: `For ${row.patient_id}`,
      onclick: (event) => openDialog(event, { act: [row.patient_id, row.step_key] }),
    }, "Act")),
  );
  const table = make(
    "table",
    { ariaLabel: "Worklist" },
    make("thead", {}, make(
      "tr",
      {},
      canAct && make("td", {}, wholePage),
      ...data.columns.map(heading),
      canAct && make("td", {}),
    )),
    make("tbody", {}, ...data.rows.map(line)),
  );

  // A closing dialog gives the focus back to the table's host, which passes it on to its opener.
  const { host } = parentElement;
  host.tabIndex = -1;
  host.onfocus = () => {
    if (!parentElement.activeElement) parentElement.getElementById(selection.opener)?.focus();
    selection.opener = null;
  };
  const openDialog = (event, what) => {
    selection.opener = event.target.id;
    setTriggerValue("pressed", what);
  };

  const focused = parentElement.activeElement?.id;
  parentElement.querySelector(".worklist")?.remove();
  const rows = data.rows.length ? make("div", { className: "rows" }, table) : make("p", {}, "Nobody here.");
  parentElement.append(make("div", { className: "worklist" }, canAct && toolbar, rows));
  showSelection();
  if (focused) parentElement.getElementById(focused)?.focus({ preventScroll: true });
};
