from django.urls import path

from ragchat.accounts.pages import (
    account,
    admitting,
    code,
    entrance,
    people,
    second_factor,
    single_sign_on,
)

urlpatterns = [
    path("sign-in/", entrance.sign_in, name="sign-in"),
    path("sign-in/code/", code.ask_for_code, name="sign-in-code"),
    path("sign-out/", entrance.sign_out, name="sign-out"),
    path("sso/", single_sign_on.begin, name="sso"),
    path("sso/link/", single_sign_on.link, name="sso-link"),
    path("sso/callback/", single_sign_on.callback, name="sso-callback"),
    path("join/<str:secret>/", entrance.join, name="join"),
    path("account/", account.account, name="account"),
    path("account/password/", account.change_password, name="change-password"),
    path("account/two-factor/", second_factor.own, name="second-factor"),
    path("account/tokens/", account.issue_token, name="issue-token"),
    path("account/tokens/<uuid:token_id>/revoke/", account.revoke_token, name="revoke-token"),
    path("people/", people.people, name="people"),
    path("people/<uuid:user_id>/access/", people.change_access, name="change-access"),
    path(
        "people/asking/<uuid:applicant_id>/admit/",
        admitting.admit_applicant,
        name="admit-applicant",
    ),
    path(
        "people/asking/<uuid:applicant_id>/refuse/",
        admitting.refuse_applicant,
        name="refuse-applicant",
    ),
    path("people/admissions/", admitting.admit_domain, name="admit-domain"),
    path("people/admissions/everyone/", admitting.admit_everyone, name="admit-everyone"),
    path(
        "people/admissions/<uuid:admission_id>/end/", admitting.end_admission, name="end-admission"
    ),
    path("people/two-factor/", second_factor.require, name="require-factor"),
    path("people/<uuid:user_id>/two-factor/clear/", second_factor.clear, name="clear-factor"),
    path("people/groups/", people.create_group, name="create-group"),
    path("people/groups/<uuid:group_id>/delete/", people.delete_group, name="delete-group"),
    path("people/groups/<uuid:group_id>/members/", people.add_member, name="add-member"),
    path(
        "people/groups/<uuid:group_id>/members/<uuid:user_id>/remove/",
        people.remove_member,
        name="remove-member",
    ),
    path(
        "people/invitations/<uuid:invitation_id>/withdraw/",
        people.withdraw_invitation,
        name="withdraw-invitation",
    ),
]
