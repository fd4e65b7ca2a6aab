// The menu of pages, and the tab's address and title (explorer/app/ui/navigation.py). No page needs Streamlit to run.
const CLOSE_SIDEBAR = '[data-testid="stSidebarCollapseButton"] button';
const COVERS_THE_PAGE = "(max-width: 767px)"; // where Streamlit's sidebar does

export class Menu {
  #page;

  constructor(base, home, send) {
    this.base = base;
    this.home = home;
    document.addEventListener("click", (event) => {
      const link = /** @type {HTMLElement} */ (event.target).closest?.("a[data-page]");
      if (!(link instanceof HTMLElement) || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
      event.preventDefault();
      this.#mark(link.dataset.page);
      send("page", link.dataset.page);
      if (matchMedia(COVERS_THE_PAGE).matches) /** @type {HTMLElement} */ (document.querySelector(CLOSE_SIDEBAR))?.click();
    });
    window.addEventListener("popstate", () => send("page", this.#addressed()));
  }

  /** A `query` of null leaves the address's as it is. */
  show({ page, title, query }) {
    const search = query === null ? location.search : query && `?${query}`;
    const address = new URL(page === this.home ? "./" : page, this.base).pathname + search;
    const hasMoved = this.#page !== undefined && page !== this.#page && page !== this.#addressed();
    if (hasMoved) history.pushState({}, "", address);
    else if (address !== location.pathname + location.search) history.replaceState(history.state, "", address);
    this.#page = page;
    document.title = title;
    this.#mark(page);
  }

  #addressed() {
    return location.pathname.slice(this.base.pathname.length) || this.home;
  }

  #mark(page) {
    for (const link of document.querySelectorAll("a[data-page]")) link.setAttribute("aria-current", link.getAttribute("data-page") === page ? "page" : "false");
  }
}
