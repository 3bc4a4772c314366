// Passes on the patient ID in a link such as "/patient#id=12345", and takes it out of the address.
export default ({ setTriggerValue }) => {
  const read = () => {
    if (!location.hash.startsWith("#id=")) return;
    const id = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("id");
    history.replaceState(history.state, "", location.pathname + location.search);
    setTriggerValue("id", id);
  };
  read();
  window.addEventListener("hashchange", read);
  return () => window.removeEventListener("hashchange", read);
};
