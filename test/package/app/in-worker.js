import { run } from "./in-browser.js";

run().then((report) => self.postMessage(report));
