/** The same as in package.json, which a bundle has no copy of. */
export const VERSION = "0.3.0";
