// The browser's half of latency.py. Each function does something, and gives the milliseconds until it is painted.
(() => {
  const frame = () => new Promise(requestAnimationFrame);
  const stage = () => document.querySelector(".stage");
  const isBusy = () => stage().dataset.busy !== "false";
  const isStale = () => Boolean(stage().querySelector("[data-stale]"));
  const until = async (test) => {
    while (!test()) await frame();
  };

  /** A change is on the screen by the start of the frame after the one that holds it. */
  async function painted(test, start) {
    do await frame();
    while (!test());
    await frame();
    return performance.now() - start;
  }

  function watchShown() {
    const seen = { shown: false, stale: false };
    stage().addEventListener("shown", () => Object.assign(seen, { shown: true, stale: isStale() }), { once: true });
    return seen;
  }

  /** The words on the board, and where each figure has its marks. */
  function picture(plots) {
    const places = (trace) => ["x", "y"].map((axis) => Array.from(trace[axis] ?? []).reduce((sum, value) => sum + (+value || 0), 0));
    const words = [...stage().querySelectorAll(".about, .headline, .card > :not(.plot)")].map((element) => element.textContent);
    return { words, places: [...stage().querySelectorAll(".plot")].flatMap((element) => plots.get(element).data.flatMap(places)) };
  }

  const isAlike = (a, b) =>
    String(a.words) === String(b.words) && a.places.length === b.places.length && a.places.every((sum, at) => Math.abs(sum - b.places[at]) <= 1e-3 * (1 + Math.abs(sum)));

  return {
    async bare() {
      const title = () => document.querySelector(".gtitle")?.textContent;
      const [before, start] = [title(), performance.now()];
      document.querySelector(".stButton button").click();
      return painted(() => ![before, undefined].includes(title()), start);
    },

    async scrub(epoch) {
      const slider = stage().querySelector("[data-send=epoch]");
      const [seen, start] = [watchShown(), performance.now()];
      slider.value = epoch;
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      const first = await painted(() => seen.shown, start);
      const whole = isBusy() ? await painted(() => !isBusy(), start) : first;
      if (stage().querySelector(".epoch b").textContent !== String(epoch)) throw new Error(`Epoch ${epoch} is not shown.`);
      return { first, whole };
    },

    /** Type the node's name, which is not timed, and press Enter. */
    async select(name) {
      const { plots } = await import(performance.getEntriesByType("resource").find((entry) => entry.name.endsWith("/plot.js")).name);
      const field = stage().querySelector("[aria-label='Selected node']");
      if (field.value === name) throw new Error(`Node ${name} is selected already.`);
      field.value = name;
      field.dispatchEvent(new Event("input", { bubbles: true }));
      await until(() => field.nextElementSibling.dataset.text === name && !isBusy());
      await painted(() => true, 0);

      const [seen, start] = [watchShown(), performance.now()];
      field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", bubbles: true }));
      const first = await painted(() => seen.shown, start);
      const atFirst = picture(plots);
      const settled = isBusy() ? await painted(() => !isBusy(), start) : first;
      if (field.value !== name || isStale()) throw new Error(`Node ${name} is not shown.`);
      // The first picture counts as whole only if the server's own turned out to be the same.
      const wasWhole = !seen.stale && isAlike(atFirst, picture(plots));
      return { first, whole: wasWhole ? first : settled, wasWhole };
    },
  };
})();
