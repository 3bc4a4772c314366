// What both viewers do with their buttons and keys, and when they draw.

// Give `box` its keys, by their names in lower case. `after` is called after each.
function listenForKeys(box, keys, after) {
  // After a click the keys are the viewer's again. Someone who tabs to a control keeps its keys.
  box.onclick = (event) => {
    if (event.detail && !event.target.closest("select")) box.focus({ preventScroll: true });
  };
  box.onkeydown = (event) => {
    const press = keys[event.key.toLowerCase()];
    const isControls = event.target.matches("select")
      || event.target.matches("input") && /^(Arrow|Page)/.test(event.key)
      || event.target.matches("button") && [" ", "Enter"].includes(event.key);
    if (!press || isControls || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    press(event);
    after();
  };
}

// Give the buttons in `box` their actions, by their ids. `after` is called after each.
function listenForClicks(box, buttons, after) {
  for (const [id, press] of Object.entries(buttons)) {
    box.querySelector(`#${id}`).onclick = () => {
      press();
      after();
    };
  }
}

// A function that calls `draw` before the next paint: once, however often it is called.
function beforeNextPaint(box, draw) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      if (box.isConnected) draw();
    });
  };
}
