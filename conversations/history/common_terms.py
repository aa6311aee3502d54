"""Words too ordinary to show that one text repeats another."""

from knowledge.search.terms import terms_of

COMMON_TERMS = frozenset(
    terms_of(
        """able above accept access account across act action actually add address advice
        afternoon against ago agree ahead allow almost along already although always amount
        another answer anyone anything appear apply approach area aren around arrive ask assist
        assistant available avoid away back bad base basic became become began begin behind
        believe below best better big bit book both break brief bring build business buy call
        came care carry case cause certain chance change chat check choice choose clear close
        come common company complete condition confirm consider contact contain continue
        conversation correct cost couldn course cover create current customer date day deal
        decide depend describe detail didn differ different difficult direct discuss document
        doesn done down during early easy employee end enough ensure enter even evening event
        ever every everyone everything exact example except exist expect explain fact far fast
        feel few file fill final find fine finish first five follow forget form found four free
        friend full future gave general get give given glad goes going gone good got great group
        guess guide half hand happen happy hard hasn haven hear held hello help hey high hold
        home hope hour however idea important include information instead interest issue item
        job keep kept kind knew know known large last late later learn least leave left less
        level like likely limit line list little live long look lot love low made main make
        manage many matter maybe mean meet member mention message method mind minute miss moment
        month morning move name near need never new next nice night none normal note nothing
        number offer office often old one open option order otherwise over page part particular
        pass past pay people per perhaps period person place plan point policy possible prefer
        prepare pretty previous probably problem process provide purpose put question quick
        quite rather reach read ready real really reason receive recent recommend refer regard
        relate remain remember remind reply report request require respond response rest result
        return review right rule run said saw say second section see seem seen send sense sent
        service set several share short shouldn show side similar simple since small someone
        something sometimes soon sorry sort sound source speak specific staff standard start
        state stay step still stop subject suggest summary support suppose sure system take
        taken talk team term text thank thing think third though thought three time today
        together told tomorrow took top topic total true try turn two type under understand
        unless update upon use used user usual value various view wait want wasn way week
        welcome well went whole wish within without won wonder word work world worth wouldn
        write written wrong year yesterday yet"""
    )
)
