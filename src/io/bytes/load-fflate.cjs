// fflate takes a few milliseconds to build its tables when it is loaded, and most runs read nothing compressed.
// The readers are synchronous, and only `require` loads a module both late and at once. The bundler resolves it.

exports.loadFflate = () => require("./fflate.js");
