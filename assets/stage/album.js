// The pictures that go with answers. They are in IndexedDB, so that they never take the room of a student's words.
const NAME = "gnn-explorer";
const STORE = "pictures";
const IMAGE = /^data:image\/(png|webp|jpeg);base64,[A-Za-z0-9+/=]+$/;
const UNSAVED = "This browser cannot keep pictures, so those of your answers last until this tab closes. Hand in before then.";

export const isImage = (value) => typeof value === "string" && IMAGE.test(value);

export class Album {
  #unsaved = new Map();
  #database;

  constructor(tell) {
    this.tell = tell;
  }

  /** The picture under this key, if it is the one that was taken `at` this time. */
  async get(key, at) {
    const kept = this.#unsaved.get(key) ?? (await this.#use("readonly", (store) => store.get(key)).catch(() => undefined));
    return kept?.at === at && isImage(kept.image) ? kept.image : undefined;
  }

  async set(key, at, image) {
    try {
      await this.#use("readwrite", (store) => store.put({ at, image }, key));
      this.#unsaved.delete(key);
    } catch {
      this.#unsaved.set(key, { at, image });
      this.tell(UNSAVED);
    }
  }

  async forget() {
    this.#unsaved.clear();
    await this.#use("readwrite", (store) => store.clear()).catch(() => {}); // then nothing was kept there
  }

  async #use(mode, ask) {
    this.#database ??= new Promise((resolve, reject) => {
      const opening = indexedDB.open(NAME, 1);
      opening.onupgradeneeded = () => opening.result.createObjectStore(STORE);
      opening.onsuccess = () => resolve(opening.result);
      opening.onerror = () => reject(opening.error);
    });
    const transaction = (await this.#database).transaction(STORE, mode);
    const request = ask(transaction.objectStore(STORE));
    return new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  }
}
