// What a user has chosen. A browser may refuse storage, and then a choice lasts until a reload.

/** @typedef {"language" | "theme" | "zone"} Preference */

/** @type {Map<Preference, string>} */
const unsaved = new Map();

/** @param {Preference} name */
export function preference(name) {
  try {
    return unsaved.get(name) ?? localStorage.getItem(`orderbase.${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {Preference} name
 * @param {string} value empty for the default
 */
export function prefer(name, value) {
  try {
    localStorage.setItem(`orderbase.${name}`, value);
  } catch {
    unsaved.set(name, value);
  }
}
