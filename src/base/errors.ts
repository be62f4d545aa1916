import { type InputLocation, withLocation } from "./input-location.js";

export type { InputLocation };

/** Every error that the library throws on purpose. */
export abstract class StridewiseError extends Error {
  /** Tells the kinds of error apart, and never changes. Messages are for people, and may. */
  abstract readonly code: string;
  #location: InputLocation = {};

  /** Where in a file the fault is, as far as that is known. The message starts with the same. */
  get location(): InputLocation {
    return this.#location;
  }

  /**
   * Adds what an outer reader knows, such as the file's name. What is already known stays.
   * @internal
   */
  locate(outer: InputLocation): this {
    this.#location = { ...outer, ...this.#location };
    this.message = withLocation(this.message, outer);
    return this;
  }
}

/** An argument or option has a value that the call cannot use. */
export class ArgumentError extends StridewiseError {
  override readonly name = "ArgumentError";
  readonly code = "ERR_ARGUMENT";
}

/** Shapes or dimensions do not fit together. */
export class ShapeError extends StridewiseError {
  override readonly name = "ShapeError";
  readonly code = "ERR_SHAPE";
}

/** A matrix cannot be factored: it is singular, not positive definite, or not finite. */
export class LinearAlgebraError extends StridewiseError {
  override readonly name = "LinearAlgebraError";
  readonly code = "ERR_LINEAR_ALGEBRA";
  /** The position of the first such matrix in its batch, in row-major order. */
  readonly index: number;

  constructor(message: string, index = 0) {
    super(message);
    this.index = index;
  }
}

/** A tensor, model, stream or engine was used after `dispose`. */
export class DisposedError extends StridewiseError {
  override readonly name = "DisposedError";
  readonly code = "ERR_DISPOSED";
}

/** An allocation did not fit. The engine stays usable, unless a GPU reported it after the fact. */
export class OutOfMemoryError extends StridewiseError {
  override readonly name = "OutOfMemoryError";
  readonly code = "ERR_OUT_OF_MEMORY";
}

/** The input is valid, but past one of the documented limits. */
export class LimitError extends StridewiseError {
  override readonly name = "LimitError";
  readonly code = "ERR_LIMIT";
}

/** The request is valid, but this library, backend or platform cannot serve it. */
export class UnsupportedError extends StridewiseError {
  override readonly name = "UnsupportedError";
  readonly code = "ERR_UNSUPPORTED";
}

/** A file is damaged or malformed. */
export class FormatError extends StridewiseError {
  override readonly name: string = "FormatError";
  readonly code: "ERR_FORMAT" | "ERR_WRONG_FORMAT" = "ERR_FORMAT";
  /** The message without the location. */
  readonly reason: string;

  constructor(reason: string, location: InputLocation = {}, options?: ErrorOptions) {
    super(reason, options);
    this.reason = reason;
    this.locate(location);
  }

  /** @internal */
  override locate(outer: InputLocation): this {
    super.locate(outer);
    this.message = withLocation(this.reason, this.location);
    return this;
  }
}

/** A file is of another kind than the one asked for. */
export class WrongFormatError extends FormatError {
  override readonly name = "WrongFormatError";
  override readonly code = "ERR_WRONG_FORMAT";
}

/** A file or pipe could not be opened, read or written. */
export class IoError extends StridewiseError {
  override readonly name = "IoError";
  readonly code = "ERR_IO";
}

/** A network is inconsistent, or cannot compute what was asked of it. */
export class NetworkError extends StridewiseError {
  override readonly name = "NetworkError";
  readonly code = "ERR_NETWORK";
}

/** A computation breaks the rules of the machine, or was driven out of order. */
export class ComputationError extends StridewiseError {
  override readonly name = "ComputationError";
  readonly code = "ERR_COMPUTATION";
}

/** A backend failed: a worker died, a device was lost, a module did not load. */
export class BackendError extends StridewiseError {
  override readonly name = "BackendError";
  readonly code = "ERR_BACKEND";
}
