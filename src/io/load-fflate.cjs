// fflate builds its tables when it is loaded, which every start would pay for although most files are not compressed.
// The readers are synchronous, and only `require` loads a module both late and at once. The bundler resolves it.

exports.loadFflate = () => require("./fflate.js");
