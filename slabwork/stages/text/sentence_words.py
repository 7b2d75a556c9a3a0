"""The English words that bear on where a sentence ends. All are in lower case, without their final stop."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LEADING = _words("""
    mr mrs ms mx messrs mme mlle dr drs prof rev hon fr gen lt sgt capt maj cmdr adm gov sen pres supt insp
    v vs e.g i.e eg ie cf viz approx incl excl a.k.a attn p.s z.b bzw vgl sra
""")
"""Abbreviations that something always follows."""

ABBREVIATIONS = _words("""
    inc corp co cos ltd llc llp plc pty pte pvt bros assn assoc dept div univ inst intl natl mfg mgmt sys tech
    jr sr esq st mt ft ave blvd rd hwy ste bldg etc al seq ibid supra misc govt admin comm commn cmty
    ct cir app supp fed civ crim proc evid stat ann const cong sess rep reg regs pub res exec ord leg legis amend
    vet bankr dist ch cl cert op cit aff affd mem br def defs pl pls tr dep decl compl mot opp resp ex exh doc dkt
    ala ariz cal calif colo conn del fla ga kan ky la md mich minn mo mont neb nev okla pa tenn tex va vt wis wyo
    ed eds vol vols fig figs eq ref refs sec secs sect subd subsec para paras pp pg pt pts nos nr cmt fn rptr
    jan feb apr jun jul aug sep sept oct nov dec tel ext ll col
""")
"""These end a sentence only before a word that usually starts one."""

BEFORE_NUMBERS = _words("""
    no art arts par mar ca est min max id sched cap chap tit rule ver rel so p n mon tue tues wed thu thur thurs fri
""")
"""Words that are abbreviations where a number follows."""

CAPITALISED = _words(
    "pac serv elec ill mass miss wash ore ark pat bus gen lab ins fin prop com soc am acad sci int nat ind"
)
"""Words that are abbreviations where they have a capital."""

STARTERS = _words("""
    the a an this that these those there here it its he she we they i you his her our their your my
    in on at as by for from to with without under after before during since until upon at
    if when while where whether although though because unless once but and or so yet nor
    however thus therefore moreover furthermore further accordingly also then finally first second third instead
    nevertheless nonetheless additionally consequently indeed rather now still hence otherwise notwithstanding
    what who why how which each every all any some such no not none both either neither many most other another one
    see please thank thanks let do does did is are was were id
""")
"""With a capital, these usually start a sentence."""

DANGLING = _words("the a an of and or to in for by with from on at as that is are was were be v vs & under between")
"""A line that ends in one of these runs on."""
