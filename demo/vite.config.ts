import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineConfig, type Plugin } from "vite";
import { manual } from "./manual/plugin.js";

const PAGES = {
  transcribe: "Transcribe",
  playground: "Playground",
  model: "Run your model",
  compiler: "Inside the compiler",
  train: "Train",
  benchmark: "Benchmark",
};

/** Browsers allow threads only on pages that are served with these. */
const headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

/** Each page holds only its own content. This puts shell/layout.html round it. */
const layout: Plugin = {
  name: "layout",
  transformIndexHtml: {
    order: "pre",
    handler(content, { path }) {
      const pages = Object.entries({ ...PAGES, manual: "Manual" });
      const current = pages.find(([folder]) => path.startsWith(`/${folder}/`));
      const home = "../".repeat(path.split("/").length - 2) || "./";
      const links = pages.map(([folder, name]) => {
        // A phone shows only the last word.
        const words = name.replace(/^.* /, "<span>$&</span>");
        const here = folder === current?.[0] ? ' aria-current="page"' : "";
        return `<a href="${home}${folder}/" aria-label="${name}"${here}>${words}</a>`;
      });
      const heading = current && /<h1.*?>(.*?)<\/h1>/.exec(content)?.[1].replace(/<.*?>/g, "");
      const title = [...new Set([heading ?? "stridewise", "stridewise"])].join(" · ");
      const parts: Record<string, string> = { title, home, links: links.join(""), content };
      return readFileSync(pathOf("shell/layout.html"), "utf8").replace(/%(\w+)%/g, (_, name) => parts[name]);
    },
  },
};

export default defineConfig({
  appType: "mpa",
  base: "./",
  plugins: [manual(pathOf(".."), pathOf("manual")), layout],
  resolve: {
    // The built package, as if it were installed.
    alias: [
      { find: /^stridewise$/, replacement: pathOf("../dist/index.js") },
      { find: /^stridewise\/(\w+)$/, replacement: pathOf("../dist/$1.js") },
    ],
  },
  worker: { format: "es" },
  build: {
    target: "es2022",
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    rollupOptions: { input: [".", ...Object.keys(PAGES)].map((folder) => pathOf(`${folder}/index.html`)) },
  },
  server: { headers, fs: { allow: [".."] } },
  preview: { headers },
});
