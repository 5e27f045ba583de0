// The shapes of the server's replies. Amounts are decimal strings, and times are RFC 3339.

/**
 * @template T
 * @typedef {{data: T[], next_cursor?: string | null, total?: number}} Page
 */

/**
 * @typedef {object} Order
 * @property {string} id
 * @property {string | null} ref
 * @property {string} buyer
 * @property {string} seller
 * @property {string} type
 * @property {string} symbol
 * @property {string} amount
 * @property {string} status
 * @property {string} settled
 * @property {string} refunded
 * @property {Refund[]} refunds
 * @property {Item[]} items
 * @property {Detail} detail
 * @property {string} created_at
 * @property {string} updated_at
 * @property {number} version
 * @property {Version[]} history
 * @property {Leg[]} [legs]
 * @property {string[]} [tags]
 * @property {boolean} [hold]
 * @property {string} [expires_at]
 */

/** @typedef {{name: string, from: string, to: string, symbol: string, amount: string}} LegPosting */
/** @typedef {LegPosting & {settled: string, refunded: string, refundable: boolean}} Leg */

/**
 * @typedef {object} Version
 * @property {number} version
 * @property {string} at
 * @property {string} status
 * @property {string} settled
 * @property {LegPosting[]} [legs]
 * @property {{party: string, symbol: string, amount: string}[]} [holds]
 * @property {boolean} [override]
 * @property {boolean} [expired]
 */

/**
 * @typedef {object} Refund
 * @property {string | null} ref
 * @property {string} amount
 * @property {string} at
 * @property {string} [reason]
 * @property {{name: string, amount: string}[]} [legs]
 */

/** @typedef {Record<string, unknown>} Detail */

/**
 * @typedef {object} Item
 * @property {string} [sku]
 * @property {string} [name]
 * @property {string} [quantity]
 * @property {string} [price]
 * @property {Detail} [detail]
 */

/** @typedef {{symbol: string, balance: string, held?: string, available?: string}} Balance */

/**
 * @typedef {object} Entry
 * @property {string} order_id
 * @property {string} at
 * @property {string} counterparty
 * @property {string} symbol
 * @property {string} amount
 * @property {string} balance
 */

/**
 * @typedef {object} ReportRow
 * @property {string} [period]
 * @property {string} [buyer]
 * @property {string} [seller]
 * @property {string} [status]
 * @property {string} [sku]
 * @property {string} [quantity]
 * @property {string} symbol
 * @property {number} count
 * @property {string} amount
 * @property {string} settled
 */

/** @typedef {{member: string, rank: number, value: number}} TopMember */
/** @typedef {{member: string, rank: number, fields: Record<string, string | number>}} Member */

/**
 * @typedef {object} Job
 * @property {string} id
 * @property {"running" | "stopped" | "paused" | "cancelled" | "done"} state
 * @property {string[]} files
 * @property {number} file_count
 * @property {number} total_rows
 * @property {number} rows
 * @property {number} created
 * @property {number} exists
 * @property {number} updated
 * @property {number} rejected
 * @property {number} skipped
 * @property {Record<string, string>} totals
 * @property {Record<string, string>} settled
 * @property {number} batch
 * @property {number} writers
 * @property {number} rate
 * @property {string[]} workers
 * @property {string} started_at
 * @property {string | null} error
 */

/** @typedef {"read" | "write" | "admin"} Role */
/** @typedef {{name: string | null, role: Role}} Caller nameless on a server without tokens */

/** @typedef {{name: string, settles: boolean, next: string[]}} Status */

/** @typedef {{at: string, orders: number, differences: number, repaired: number}} LastVerify */

/**
 * @typedef {object} Database
 * @property {string} address
 * @property {number[]} shards
 * @property {string} [problem]
 * @property {string} [relay]
 * @property {number} [relay_lag_ms]
 */

/**
 * @typedef {object} System
 * @property {string} version
 * @property {string} started_at
 * @property {string} timezone
 * @property {{kind: string, problem: string | null, databases: Database[]}} store
 * @property {string} counters
 * @property {Topic[]} kafka
 * @property {{initial: string, statuses: Status[]}} lifecycle
 * @property {LastVerify | null} last_verify
 * @property {LastVerify | null} last_incremental_verify
 * @property {LastVerify | null} continuous_verify
 */

/**
 * @typedef {object} Topic
 * @property {"in" | "out"} direction
 * @property {string} topic
 * @property {string | null} problem
 * @property {string | null} loss
 * @property {number} [lag_messages]
 * @property {number} [lag_ms]
 * @property {string | null} publisher
 * @property {number} messages
 * @property {number} set_aside
 * @property {string | null} last_set_aside
 */

/**
 * @typedef {object} BackOffice
 * @property {boolean} caught_up
 * @property {number} lag_seconds
 * @property {number} orders
 * @property {number} disk_bytes
 * @property {string | null} retained_from
 * @property {string | null} problem
 */

/** @typedef {{what: string, party: string | null, description: string}} Difference */
/** @typedef {{orders: number, differences: number, examples: Difference[]}} Verification */

export {};
