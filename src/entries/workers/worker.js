// A worker thread in a browser.

import { serve } from "../../backend/wasm/serve.js";

self.onmessage = ({ data }) => serve(data, () => self.postMessage("ready"));
self.onmessageerror = () => {
  throw new Error("The module or its memory could not be received");
};
