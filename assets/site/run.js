// The way through the pages of one run (explorer/app/export/site/of_run.py).
import { counted, viewAt } from "./address.js";

export class Run {
  actionFor = () => undefined;
  address = {};

  constructor(contents, reader, packs) {
    this.contents = contents;
    this.reader = reader;
    this.packs = packs;
  }

  get title() {
    return document.querySelector('.site-menu [aria-current="page"]')?.textContent;
  }

  /** False if the address names something that is not here. */
  async follow(parts) {
    const { reader } = this;
    reader.recording ??= await this.packs.value(this.contents.run);
    const { views, home, autoplay } = reader.recording;
    const { number, isExact } = viewAt(views, parts, 0);
    reader.node = counted(parts.get("node"));
    await reader.open(number, counted(parts.get("epoch")) ?? (autoplay ? 0 : home), autoplay);
    return isExact;
  }
}
