#pragma once

#include "importer/plan/order_evidence.h"
#include "importer/plan/question.h"

// A question for each thing in a file that says the money is not as it is mapped. What the user has
// chosen raises none. An answer may settle later questions too, so the order matters.
namespace orderbase::importer {

// Which of two columns is the amount, and which rows are one order.
Questions question_mapping(const OrderEvidence& evidence, const Reading& reading);

// Its currency, whether it settled, its amount and its direction.
Questions question_money(const OrderEvidence& evidence, const Reading& reading,
                         const Choices& choices);

}  // namespace orderbase::importer
