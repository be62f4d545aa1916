/**
 * A `Uint8Array` over memory that is not shared, which `Blob`, `Response` and `fetch` take with no cast.
 * It is `Uint8Array<ArrayBuffer>` from TypeScript 5.7 on, spelled so that earlier versions understand it too.
 */
export type Bytes = ReturnType<Uint8Array["slice"]>;
