// Copies the note that `copy_note.py` sends. A browser allows that only within a click.
const LABEL = "Copy note";

export default ({ data: note, parentElement, setTriggerValue }) => {
  const button = parentElement.querySelector("button")
    ?? parentElement.appendChild(make("button", { ariaLive: "polite" }, LABEL));
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(note);
    } catch {
      button.textContent = "Not copied: use the Note tab";
      return;
    }
    button.textContent = "Copied";
    setTimeout(() => { button.textContent = LABEL; }, 2500);
    setTriggerValue("copied", true);
  };
};
