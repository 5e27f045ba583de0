// A small shop in which every name would do harm if it were taken for markup or for part of a URL.

export const awkward = (word) => `${word} <script>alert("${word}")</script> '/#?%2F&+`;

export const ANN = awkward("ann");
export const BOB = awkward("bob");
export const SHOP = awkward("shop");
export const STALL = awkward("stall");
export const COIN = awkward("coin");
export const MUG = { sku: awkward("sku"), name: awkward("mug") };

/** More digits than a float holds. */
export const HUGE = "12345678901234567890.123456789012345678";
export const HUGE_SHOWN = "12,345,678,901,234,567,890.123456789012345678";

export const refOf = (number) => awkward(`ref${number}`);

export function order(fields) {
  const parties = { buyer: ANN, seller: SHOP };
  return {
    ...parties,
    type: awkward("type"),
    symbol: COIN,
    amount: "10.10",
    status: "paid",
    ...fields,
  };
}

/**
 * Ann's orders 1 to 30 at the shop, newest first. Order n is for n.10 and has n mugs at 1.00; every
 * third is pending. Then Bob's two at the stall, of which the second is huge and in gold.
 */
export function shopOrders() {
  const minutesAgo = (minutes) => new Date(Date.now() - minutes * 60_000).toISOString();
  const anns = Array.from({ length: 30 }, (_, index) => index + 1).map((number) =>
    order({
      ref: refOf(number),
      amount: `${number}.10`,
      status: number % 3 ? "paid" : "pending",
      items: [{ ...MUG, quantity: number, price: "1.00" }],
      detail: { [awkward("key")]: awkward("value") },
      created_at: minutesAgo(number),
    }),
  );
  const bobs = [
    {
      ref: refOf(31),
      amount: "0.20",
      items: [{ name: "小米蓝牙耳机" }],
      created_at: minutesAgo(31),
    },
    { ref: refOf(32), amount: HUGE, symbol: "XAU", created_at: minutesAgo(32) },
  ];
  return [...anns, ...bobs.map((fields) => order({ buyer: BOB, seller: STALL, ...fields }))];
}

export const VIEWS = awkward("views");
export const PLAYERS = awkward("players");
export const SCORE = awkward("score");
export const TITLE = awkward("title");
export const player = (number) => awkward(`p${String(number).padStart(2, "0")}`);

/** Ann has 1,200 views just now and Bob 5, with 2,000 more of his three days ago. */
export function countViews(server) {
  const earlier = new Date(Date.now() - 3 * 86_400_000).toISOString();
  const increments = [
    { member: ANN, by: 1200 },
    { member: BOB, by: 5 },
    { member: BOB, by: 2000, at: earlier },
  ];
  return server.post("/v1/counters", {
    increments: increments.map((increment) => ({ name: VIEWS, ...increment })),
  });
}

/** Players 1 to 30, of whom the nth has a score of 100n. */
export function rankPlayers(server) {
  const members = Array.from({ length: 30 }, (_, index) => ({
    member: player(index + 1),
    set: { [SCORE]: 100 * (index + 1), [TITLE]: awkward("hello") },
  }));
  return server.post(`/v1/boards/${encodeURIComponent(PLAYERS)}/members`, { members });
}

export const SALES_FILE = `<script>alert("sales") '#?%.csv`;

/** Starts an import of 3,000 rows that would take minutes, and gives its process. */
export function startSlowImport(server) {
  const rows = Array.from({ length: 3000 }, (_, number) => `${number},USD,2\n`);
  server.writeFile(SALES_FILE, `ref,symbol,amount\n${rows.join("")}`);
  return server.run("import", SALES_FILE, "--server", server.url, "--rate", "20");
}
