// The parts of a page, found as a user would describe them.

export function address(section, name = "", query = {}) {
  return `/#/${section}/${encodeURIComponent(name)}?${new URLSearchParams(query)}`;
}

export const heading = (page) => page.getByRole("heading", { level: 1 });
export const card = (page, name) => page.getByRole("region", { name, exact: true });
export const link = (within, name) => within.getByRole("link", { name, exact: true });
export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const rows = (within) => within.locator("tbody tr");
export const cells = (row) => row.locator("td");
export const column = (within, number) => within.locator(`tbody td:nth-child(${number})`);
export const tabs = (page) => page.getByRole("navigation", { name: "Status" }).getByRole("link");

/** The value beside or under a label. */
export const fact = (within, label) => within.locator(`dt:text-is("${label}") + dd`);

/** A chart's points, as a screen reader is given them. */
export const points = (within) => within.locator("canvas li");

/** Whether a chart has been drawn in colour, which its axes and labels are not. */
export function isPainted(within) {
  return within.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some((red, at) => at % 4 === 0 && data[at + 3] > 200 && data[at + 2] - red > 80);
  });
}

export async function searchFor(page, text) {
  await page.getByRole("searchbox").fill(text);
  await page.getByRole("searchbox").press("Enter");
}

export async function filterBy(page, values) {
  await button(page, "Filter").click();
  for (const [label, value] of Object.entries(values)) {
    await page.getByLabel(label, { exact: true }).fill(value);
  }
  await button(page, "Apply").click();
}
