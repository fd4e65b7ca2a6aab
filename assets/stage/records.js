// What a student did, in the browser's own storage. Each fact has a key of its own, so two tabs never overwrite each other.
const FAMILY = "gnn-explorer/";
const PREFIX = `${FAMILY}1/`; // the version of the format; keys of another version are left alone
export const LONGEST_ANSWER = 20_000; // characters

export const TROUBLES = {
  blocked: "This browser does not let the page keep anything. Your answers and pins last until this tab closes, so hand in before then.",
  full: "This browser's storage is full. What you do from now on lasts until this tab closes, so hand in before then.",
  damaged: "Part of the work kept in this browser is damaged, and is left out. The rest is as you left it.",
  newer: "Some work in this browser was kept by a newer GNN Explorer. It is safe, but is not shown here.",
};

const isText = (value) => typeof value === "string" && value.length <= 5 * LONGEST_ANSWER;
const isTime = (value) => Number.isFinite(value) && value >= 0 && value < 8e15;
const isFlag = (value) => typeof value === "boolean";
const shaped = (shape) => (value) => value instanceof Object && Object.entries(shape).every(([name, fits]) => fits(value[name]));
const isStep = shaped({ id: isText, title: isText });

/** Each kind of record: how many more parts its key has, and what its value must be. */
const KINDS = new Map(
  Object.entries({
    name: { parts: 0, fits: isText },
    declined: { parts: 0, fits: isTime }, // the offer of a first lesson
    pin: { parts: 1, fits: isTime }, // by its line (explorer/app/session/pins.py)
    lesson: { parts: 1, fits: shaped({ title: isText, steps: (steps) => Array.isArray(steps) && steps.every(isStep) }) },
    done: { parts: 1, fits: isTime },
    reached: { parts: 2, fits: isTime }, // by lesson and step, as are those below
    ran: { parts: 2, fits: isTime },
    answer: { parts: 2, fits: shaped({ title: isText, text: isText, question: isText, answer: isText, first: isText, late: isFlag, at: isTime }) },
    view: { parts: 2, fits: shaped({ link: isText, caption: isText, at: isTime }) }, // the page as it was answered
    result: { parts: 2, fits: shaped({ link: isText, caption: isText, verdict: isText, at: isTime }) },
  }),
);

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export class Records {
  #unsaved = new Map(); // what storage would not take

  /** `storage()` gives localStorage, or throws. `tell(sentence)` hears of trouble. `scope` keeps sites on one host apart. */
  constructor(storage, tell, scope = "") {
    this.storage = storage;
    this.tell = tell;
    this.scope = scope;
  }

  /** Whether storage can be read. It tells nobody. */
  get isOpen() {
    try {
      return this.storage().length >= 0;
    } catch {
      return false;
    }
  }

  /** Whether all that was set is really in storage. */
  get isSafe() {
    return this.isOpen && !this.#unsaved.size;
  }

  keyOf(path) {
    return PREFIX + JSON.stringify([this.scope, ...path]);
  }

  /** The value at [kind, ...parts], or undefined if there is none that can be trusted. */
  get(path) {
    const key = this.keyOf(path);
    const text = this.#unsaved.get(key) ?? this.#use((storage) => storage.getItem(key));
    if (text === null || text === undefined) return undefined;
    const value = parsed(text);
    if (KINDS.get(path[0]).fits(value)) return value;
    this.tell(TROUBLES.damaged);
    return undefined;
  }

  set(path, value) {
    this.#unsaved.set(this.keyOf(path), JSON.stringify(value));
    for (const [key, text] of this.#unsaved) this.#use((storage) => (storage.setItem(key, text), this.#unsaved.delete(key)));
  }

  remove(path) {
    this.#unsaved.delete(this.keyOf(path));
    this.#use((storage) => storage.removeItem(this.keyOf(path)));
  }

  /** Every [path, value] whose path begins with this one. */
  all(start) {
    const found = [];
    for (const key of this.#keys()) {
      if (!key.startsWith(PREFIX)) {
        this.tell(TROUBLES.newer);
        continue;
      }
      const whole = parsed(key.slice(PREFIX.length));
      if (!Array.isArray(whole) || !whole.every(isText) || KINDS.get(whole[1])?.parts !== whole.length - 2) {
        this.tell(TROUBLES.damaged);
        continue;
      }
      const [scope, ...path] = whole;
      const value = scope === this.scope && start.every((part, at) => part === path[at]) ? this.get(path) : undefined;
      if (value !== undefined) found.push([path, value]);
    }
    return found;
  }

  /** Of every scope and version. */
  forget() {
    for (const key of this.#keys()) this.#use((storage) => storage.removeItem(key));
    this.#unsaved.clear();
  }

  #keys() {
    const stored = this.#use((storage) => Array.from({ length: storage.length }, (_, at) => storage.key(at))) ?? [];
    return [...new Set([...stored, ...this.#unsaved.keys()])].filter((key) => key?.startsWith(FAMILY));
  }

  #use(work) {
    try {
      return work(this.storage());
    } catch (error) {
      this.tell(error.name === "QuotaExceededError" ? TROUBLES.full : TROUBLES.blocked);
      return undefined;
    }
  }
}
