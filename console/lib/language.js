import { en } from "../locales/en.js";
import { zh } from "../locales/zh.js";
import { prefer, preference } from "./preferences.js";

/** The console's words, in the language in use. */
export let t = choose();

function choose() {
  const wanted = [preference("language") ?? "", ...navigator.languages];
  const words = wanted.find((tag) => /^(en|zh)\b/.test(tag))?.startsWith("zh") ? zh : en;
  document.documentElement.lang = words.locale;
  return words;
}

export function toggleLanguage() {
  prefer("language", t === en ? "zh" : "en");
  t = choose();
}
