import { Engine } from "../../src/tensor/engine.js";
import { REAL_ENGINES } from "../tensor/engines.js";
import { replay } from "./replay.js";

const ON_ENGINE = "zerosLike onesLike fullLike broadcastArrays meshgrid eye linspace einsum tensordot".split(" ");

replay("arranging", Object.fromEntries(ON_ENGINE.map((name) => [name, Engine.prototype[name]])), REAL_ENGINES);
