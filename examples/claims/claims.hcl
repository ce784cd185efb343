schema "claim" {
  claim       = int64
  cost_centre = string
  day         = date
  total       = decimal(12, 2)
}

schema "approval" {
  claim = int64

  column "role" {
    type   = string
    header = "/by/role"
  }
}

job "pay_claims" {
  description = "Matches a workbook of expense claims with a log of approvals, and writes JSON Lines."

  source "file" "claims" {
    path   = "data/claims.xlsx"
    sheet  = "March"
    schema = schema.claim
  }

  source "file" "approvals" {
    path      = "data/approvals.jsonl"
    schema    = schema.approval
    on_reject = "fail"
  }

  stage "lookup" "approved" {
    input = source.claims

    reference "approval" {
      input     = source.approvals
      partition = entire
      keys      = ["claim"]
      take      = ["role"]
      on_miss   = "drop"
    }
  }

  target "file" "payable" {
    input = stage.approved
    path  = "out/payable.jsonl"
  }

  target "file" "unreadable" {
    input  = source.claims.rejects
    select = ["source_line", "reject_reason", "record"]
    path   = "out/unreadable.csv"
  }
}
