// This tab's token, by which a reload finds its visit again (explorer/app/keeping.py).
const KEY = "gnn-explorer-visit";

export default function ({ data, setTriggerValue }) {
  if (window.top !== window) return; // the frames of a course page share one sessionStorage
  const tab = (window.gnnExplorerTab ??= {});
  const former = JSON.parse(sessionStorage.getItem(KEY));
  // A new token on a page that has had one: the connection was lost for so long that the session ended.
  const reloaded = Boolean(tab.token) || ["reload", "back_forward"].includes(arrival()?.type) && former?.url === arrival().name;
  if (former && former.token !== data.token && !data.settled) {
    if (tab.asked !== data.token) setTriggerValue("former", { token: former.token, reloaded });
    tab.asked = data.token;
    document.documentElement.classList.add("resuming");
    return;
  }
  tab.token = data.token;
  tab.store = () => sessionStorage.setItem(KEY, JSON.stringify({ ...data, url: location.href }));
  tab.store();
  window.onpagehide = tab.store;
  document.documentElement.classList.remove("resuming");
  document.documentElement.classList.toggle("resumed", data.settled);
}

const arrival = () => performance.getEntriesByType("navigation")[0];
