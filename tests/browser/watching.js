// Runs before a page's own scripts, and tells `watching.py` what the browser is doing.
(() => {
  // Streamlit sends a click from a timer, and Plotly and our forms use short timers too.
  const SHORT_MS = 150;
  const shortTimers = new Set();
  const { setTimeout: startTimer, clearTimeout: stopTimer } = window;
  window.setTimeout = (act, delay = 0, ...values) => {
    if (delay > SHORT_MS) return startTimer(act, delay, ...values);
    const timer = startTimer(() => {
      shortTimers.delete(timer);
      act(...values);
    }, delay);
    shortTimers.add(timer);
    return timer;
  };
  window.clearTimeout = (timer) => {
    shortTimers.delete(timer);
    stopTimer(timer);
  };

  // A toast lasts a few seconds, so each is noted as it appears.
  const noted = new WeakSet();
  window.unreadToasts = [];
  let changes = 0;
  new MutationObserver(() => {
    changes += 1;
    for (const toast of document.querySelectorAll('[data-testid="stToast"]')) {
      if (!noted.has(toast)) window.unreadToasts.push(toast);
      noted.add(toast);
    }
  }).observe(document, { childList: true, subtree: true });

  // React draws in a message task, so one that is posted after a frame runs after its drawing.
  // A tab that is behind another may get no frame at all, and Playwright would wait for ever.
  const NO_FRAME_MS = 5000;
  const nextDrawing = () => new Promise((resolve) => {
    startTimer(resolve, NO_FRAME_MS);
    requestAnimationFrame(() => {
      const channel = new MessageChannel();
      channel.port1.onmessage = resolve;
      channel.port2.postMessage(null);
    });
  });

  // Whether two frames pass in which nothing is drawn and nothing is about to be.
  window.staysStill = async () => {
    const before = changes;
    let hadTimers = false;
    for (let frame = 0; frame < 2; frame += 1) {
      await nextDrawing();
      hadTimers ||= shortTimers.size > 0;
    }
    return changes === before && !hadTimers;
  };
})();
