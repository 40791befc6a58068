// Builds static/dist: one script for each file in src/pages, and one style sheet.
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const files = (folder, ending) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => name.endsWith(ending))
    .map((name) => join(folder, name))
    .sort();

// A class such as icon-brush shows the Lucide icon of that name. Only those in use are bundled.
const sources = [...files("templates", ".html"), ...files("static/src", ".ts")];
const icons = new Set(
  sources.flatMap((file) => readFileSync(file, "utf8").match(/\bicon-[a-z0-9-]+/g) ?? []),
);
const styles = [
  '@import "@picocss/pico/css/pico.cyan.min.css";',
  ...files("static/styles", ".css").map((file) => `@import "./${file}";`),
  ...[...icons].map((icon) => `.${icon} { --icon: url("lucide-static/icons/${icon.slice(5)}.svg"); }`),
];

const shared = { bundle: true, minify: true, logLevel: "warning", target: "es2022" };
if (process.argv.includes("--clean")) rmSync("static/dist", { recursive: true, force: true });
await build({
  ...shared,
  entryPoints: files("static/src/pages", ".ts"),
  outdir: "static/dist",
  format: "esm",
  splitting: true,
});
await build({
  ...shared,
  stdin: { contents: styles.join("\n"), loader: "css", resolveDir: "." },
  outfile: "static/dist/app.css",
  loader: { ".svg": "dataurl" },
});
copyFileSync("static/logo.svg", "static/dist/logo.svg");
// The server sends these to browsers that accept them.
for (const file of [...files("static/dist", ".js"), "static/dist/app.css"]) {
  writeFileSync(`${file}.gz`, gzipSync(readFileSync(file)));
}
