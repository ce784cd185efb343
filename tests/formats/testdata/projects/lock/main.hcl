module "library" {
  source = "file:///srv/git/library"
  ref    = "main"
}

job "copy" {
  source "file" "words" {
    path      = "words.csv"
    schema    = module.library.word
    on_reject = "fail"
  }

  target "file" "out" {
    input = source.words
    path  = "out.csv"
  }
}
