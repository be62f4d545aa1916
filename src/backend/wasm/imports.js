// What the kernels import, on any thread. serve.js says why this is plain JavaScript.

/**
 * @param {WebAssembly.Memory} memory
 * @param {WebAssembly.ModuleImports} host the functions that differ between threads
 * @param {() => WebAssembly.Exports} ownExports
 */
export function importsOf(memory, host, ownExports) {
  /** @type {Map<number, Function>} */
  const extensions = new Map();
  const imports = { env: { memory }, host: { ...host, runExtension } };

  /** @type {(address: number, launch: number, start: number, end: number, workspace: number) => void} */
  function runExtension(address, launch, start, end, workspace) {
    (extensions.get(address) ?? load(address))(launch, start, end, workspace);
  }

  /**
   * The files in dist/wasm/ have every extension inside, for platforms that compile nothing at run time.
   *
   * @param {number} address where extension.ts has put the module
   */
  function load(address) {
    const name = `extension${address}`;
    const [length] = new Uint32Array(memory.buffer, address, 1);
    const compile = () => new WebAssembly.Module(new Uint8Array(memory.buffer, address + 4, length).slice());
    const run = /** @type {Function} */ (
      ownExports()[name] ?? new WebAssembly.Instance(compile(), imports).exports[name]
    );
    extensions.set(address, run);
    return run;
  }

  return imports;
}
