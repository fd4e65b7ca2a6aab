// This tab's token, by which a reload or a new connection finds its visit again (explorer/app/session/reloads.py).
const KEY = "gnn-explorer-visit";
const CONNECTION = "data-test-connection-state"; // Streamlit's

export default function ({ data, setTriggerValue }) {
  const tab = (window.gnnExplorerTab ??= { watcher: watchConnection() });
  tab.send = setTriggerValue;
  const former = formerVisit(tab);
  if (former && former.token !== data.token && !data.settled) {
    if (tab.asked !== data.token) setTriggerValue("former", former);
    tab.asked = data.token;
    document.documentElement.classList.add("resuming");
    return;
  }
  tab.token = data.token;
  if (!embedded()) {
    const store = () => ifAllowed(() => sessionStorage.setItem(KEY, JSON.stringify({ token: data.token, url: location.href })));
    store();
    window.onpagehide = store;
  }
  document.documentElement.classList.remove("resuming");
  document.documentElement.classList.toggle("resumed", data.settled);
}

/** Where storage is blocked, full or damaged, a reload begins again at the address. */
function ifAllowed(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

const embedded = () => window.top !== window; // the frames of a course page share one sessionStorage

/** The token that this tab had before, and how it came to need another. */
function formerVisit(tab) {
  if (tab.token) return { token: tab.token, how: "reconnected", query: tab.query ?? location.search };
  const stored = !embedded() && ifAllowed(() => JSON.parse(sessionStorage.getItem(KEY)));
  if (!stored) return null;
  const [arrival] = performance.getEntriesByType("navigation");
  const reloaded = ["reload", "back_forward"].includes(arrival?.type) && stored.url === arrival.name;
  return { token: stored.token, how: reloaded ? "reloaded" : "linked" };
}

// Streamlit does not always run the page on a new connection. A restarted server would then know nothing of the
// stage, and ignore its events. Any message from this component makes it run the whole page.
function watchConnection() {
  const app = document.querySelector(`[${CONNECTION}]`);
  const watcher = new MutationObserver(() => {
    const tab = window.gnnExplorerTab;
    if (app.getAttribute(CONNECTION) === "CONNECTED") tab.send("connected", Date.now());
    else tab.query = location.search; // Streamlit itself remembers only the address that the page was opened at
  });
  watcher.observe(app, { attributeFilter: [CONNECTION] });
  return watcher;
}
