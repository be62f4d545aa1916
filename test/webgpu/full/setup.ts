// This runs again for each test file, but what it imports runs only once in each process.
import "../adapter.js";
import "../napping.js";
